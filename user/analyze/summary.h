/*
 * The report that ends a collection.
 *
 * It leads with the rows of highest `priority`, which follows their cost, in the TEMP table
 *   finding(topic, cost_ns, text, tone, stack_id)
 * which the part `findings` makes. To add rows, register a function for that part (see part.h).
 * Only the first row added under each topic is kept.
 */
#pragma once

#include <stdio.h>

#include "model/model.h"

int summary_print(struct model *model, FILE *out, struct error *err);

/* Any view that takes no operand, as text. */
int summary_print_view(struct model *model, const char *name, FILE *out, struct error *err);
