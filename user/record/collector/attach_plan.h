#pragma once

#include "base/error.h"
#include "record/core/config.h"

/* Turns the user's choices into the plan for the keeper, or for the backend where there is none. */
int make_orders(const struct collect_config *config, struct attach_plan *plan, struct error *err);
