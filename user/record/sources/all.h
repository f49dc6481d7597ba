#pragma once

#include "record/core/source.h"

/* In the order of their calls and of their options in the help. NULL ends it. */
extern const struct source *const all_sources[];
