/* Pairs the events that begin and end a range of a thread, or an asynchronous span. */
#pragma once

#include "model/import/fine_time.h"
#include "model/sql.h"

struct trace_edge {
	const char *key; /* what the ends of an asynchronous span share; NULL for a B or an E */
	int64_t process_id, thread_id;
	struct fine_time time;
	bool begins;
	const char *category; /* may be NULL */
	const char *name;
};

struct unpaired {
	int64_t begins, ends, asynchronous;
};

struct trace_pairs;

typedef int pair_handler(void *context, const struct trace_edge *begin,
			 const struct trace_edge *end, struct error *err);

/* Free *out even on failure. */
int trace_pairs_new(sqlite3 *db, struct trace_pairs **out, struct error *err);
void trace_pairs_free(struct trace_pairs *pairs);

/* Edges may come in any order. */
int trace_pairs_add(struct trace_pairs *pairs, const struct trace_edge *edge, struct error *err);

int trace_pairs_finish(struct trace_pairs *pairs, pair_handler *handle, void *context,
		       struct unpaired *unpaired, struct error *err);
