/* What the parts of timeline_walk() share. */
#pragma once

#include "export/timeline/sink.h"

struct walked_thread {
	const struct track *track;
	int64_t start_ns, end_ns;
	bool has_states; /* an imported thread has none */
	int64_t running_ns;
	int64_t off_cpu_ns;    /* in its rows of off_cpu */
	int64_t written_to_ns; /* its states are written up to here */
	const struct track *running_share;
};

struct walk {
	sqlite3 *db;
	const struct timeline_sink *sink;
	bool marks_only;
	GHashTable *processes, *threads; /* by the model's ids */
	GPtrArray *thread_list, *tracks;
	GStringChunk *names;
	uint64_t last_id;
};

/* NULL if the model has no such thread. */
struct walked_thread *walk_thread(const struct walk *walk, int64_t id);

const struct timeline_process *walk_add_process(struct walk *walk, int64_t id, int64_t pid,
						const char *name, const char *command);

/* With an unknown id, the process that stands for the whole recording. */
const struct timeline_process *walk_process(struct walk *walk, int64_t id);

/* Copies `track` with its name, gives it an id, and hands it to the sink. */
const struct track *walk_add_track(struct walk *walk, struct track track);

typedef void row_visitor(struct walk *walk, sqlite3_stmt *row, void *state);
int walk_rows(struct walk *walk, const char *sql, row_visitor *visit, void *state,
	      struct error *err);

/* As an argument, unless it is NULL or empty. */
void slice_add_column(struct slice *slice, sqlite3_stmt *row, int column);

int walk_states(struct walk *walk, struct error *err);
int walk_ranges(struct walk *walk, struct error *err);
