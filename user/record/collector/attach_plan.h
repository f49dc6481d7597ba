#pragma once

#include "base/error.h"
#include "record/core/config.h"

/* Turns the user's choices into the plan for the keeper, or for the backend where there is none. */
int attach_plan_make(const struct collect_config *config, struct attach_plan *plan,
		     struct error *err);
