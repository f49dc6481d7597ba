/* The report that ends a collection. */
#pragma once

#include <stdio.h>

#include "model/model.h"

int summary_print(struct model *model, FILE *out, struct error *err);

/* Any view that takes no operand, as text. */
int summary_print_view(struct model *model, const char *name, FILE *out, struct error *err);
