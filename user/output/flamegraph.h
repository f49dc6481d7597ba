/* A call tree as an SVG image. In a browser it zooms on a click, and searches. */
#pragma once

#include <stdio.h>

#include "output/call_tree.h"

struct flamegraph_options {
	const char *title;
	const char *subtitle; /* may be NULL */
};

/* A time as the graph spells it. The caller frees it. */
char *flamegraph_duration(int64_t ns);

void flamegraph_write(FILE *out, const struct call_node *root,
		      const struct flamegraph_options *options);
