/*
 * The OMPT tool is named in the app's environment. That is set up before the app's files may be
 * read, so it is taken out again for an app that turns out to have no use for it.
 */
#pragma once

#include "record/core/config.h"

#define OMPT_TOOL_VARIABLE "OMP_TOOL_LIBRARIES"

/* Whether the user asked for it, or the app starts with a runtime that has OMPT. */
bool ompt_offer_is_wanted(const struct collect_config *config);

/* In the app's own process, before its exec. */
void ompt_offer_withdraw(void);
