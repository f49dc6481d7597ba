/* `compare`, for another command to run. */
#pragma once

#include "cli/analysis.h"

/* Returns the exit status. */
int compare_with_defaults(const struct analysis_config *analysis, const char *baseline);
