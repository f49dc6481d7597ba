/* Gives a trace's pids and tids, which may be any text, rows of `process` and `thread`. */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* A pid or tid that is not a number gets one from here on, and its text as a name. */
#define TRACKS_FIRST_INVENTED_ID 1000000000

struct track_process {
	int64_t id; /* 0 until it has an event */
	int64_t pid;
	char *name, *label;
	bool recorded; /* the model had it before */
};

struct track {
	struct track_process *process;
	int64_t id; /* 0 until it has an event */
	int64_t tid;
	char *name;
	int64_t start_ns, end_ns;
	bool recorded;
};

struct tracks;

/* Those that the model already has under the same numbers are reused. */
struct tracks *tracks_new(sqlite3 *db);
void tracks_free(struct tracks *tracks);

struct track_process *tracks_process(struct tracks *tracks, const char *pid);
struct track *tracks_thread(struct tracks *tracks, const char *pid, const char *tid);

/* These return the row's id, and note that it is needed. */
int64_t tracks_use_process(struct tracks *tracks, struct track_process *process);
int64_t tracks_use_thread(struct tracks *tracks, struct track *track, int64_t start_ns,
			  int64_t end_ns);

/* The span of all events; false if there was none. */
bool tracks_span(const struct tracks *tracks, int64_t *start_ns, int64_t *end_ns);

/* Inserts the rows that are needed, moved by shift_ns. `rank` is negative if there is none. */
int tracks_store(struct tracks *tracks, int64_t shift_ns, int64_t rank, struct error *err);
