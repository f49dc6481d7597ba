/*
 * --fail-above: a comparison that cannot show a regression must not pass for one that shows none.
 */
#pragma once

#include "model/model.h"

/* After compare_models(). 1 for a regression, 0 for none, or a failure if the runs cannot tell. */
int gate_judge(struct model *current, struct model *base, struct error *err);
