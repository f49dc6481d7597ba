/* The differential flame graph. */
#pragma once

#include <stdio.h>

#include "model/model.h"

/* Writes it as a card of the page; nothing if neither run has stacks or ranges. */
int compare_write_flame_graph(struct model *current, struct model *base, FILE *out,
			      struct error *err);
