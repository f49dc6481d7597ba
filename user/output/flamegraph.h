/* A call tree as an SVG image. In a browser it zooms on a click, and searches. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "output/call_tree.h"

struct flamegraph_options {
	const char *title;
	const char *subtitle; /* may be NULL */
	bool differential;    /* colour each frame by its change from baseline_ns */
	bool inline_in_html;  /* leave out the XML declaration */
};

/* Widths are total_ns, so what ran in the baseline alone shows only in its callers' colours. */
void flamegraph_write(FILE *out, const struct call_node *root,
		      const struct flamegraph_options *options);
