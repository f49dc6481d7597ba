/* Runs scripts on many inputs side by side, and hands the results over in the inputs' order. */
#pragma once

#include "analyze/cluster/opening.h"
#include "analyze/cluster/rows.h"

#define MAX_DEFAULT_THREADS 8

struct query {
	const struct script *script, *declarer;
	char *table;
	bool is_from_recipe; /* if it fails, the command fails; else only the input is left out */
};

struct reading {
	const char *path;
	GPtrArray *results; /* of struct rows, one for each query */
	int rc;
	bool fatal;
	struct error error;
	bool done;
};

struct read_plan {
	const GPtrArray *inputs;
	const GArray *queries; /* of struct query */
	const struct opening *opening;
	int threads;
	/* Called on the caller's thread. A failure ends the reading. */
	int (*consume)(void *context, const struct reading *reading, struct error *err);
	void *context;
};

int readers_run(const struct read_plan *plan, struct error *err);
