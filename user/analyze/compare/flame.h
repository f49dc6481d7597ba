/* The differential flame graph. */
#pragma once

#include "model/model.h"
#include "output/call_tree.h"

/* Adds both runs' stacks to the tree, or for a trace its ranges. */
int compare_flame_graph(struct model *current, struct model *base, struct call_tree *tree,
			struct error *err);
