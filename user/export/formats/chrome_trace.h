/* The Chrome trace format, for several models in one file. For one, see exporter.h. */
#pragma once

#include "model/model.h"

struct chrome_trace;

/* All zero adds a model as it is. */
struct chrome_trace_part {
	int64_t shift_ns;   /* added to its instants */
	int64_t pid_offset; /* added to its PIDs; keep parts at least 1 << 23 apart */
	const char *prefix; /* put before its processes' names; may be NULL */
	bool marks_only;
	bool stacks; /* and samples; for one part only, whose model must outlast the trace */
};

/* Times in the file count from base_ns, as a viewer's doubles cannot hold them from the epoch. */
struct chrome_trace *chrome_trace_begin(FILE *out, int64_t base_ns);
int chrome_trace_add(struct chrome_trace *trace, sqlite3 *db, const struct chrome_trace_part *part,
		     struct error *err);

/* Ends the file, and frees `trace`. */
void chrome_trace_end(struct chrome_trace *trace);
