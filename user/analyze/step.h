/* The steps of a loop, as parts/steps.sql finds them. */
#pragma once

#include "model/model.h"

/* Narrows the model to the step with that number. */
int step_narrow(struct model *model, int64_t number, struct error *err);
