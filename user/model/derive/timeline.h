/* A thread's stacks and wait totals, from which its rows of stack_time are worked out. */
#pragma once

#include "model/off_cpu/store.h"
#include "model/state_clock.h"

/* A wait or a stay in the run queue with a stack of its own. A thread's do not overlap. */
struct stretch {
	int64_t start, end;
	int64_t stack;
	int state;
};

/* A sampled stack. Kept small, as a thread can have millions. */
struct observation {
	int64_t time;
	uint32_t stack;
	float weight;
};

/* The waits of one kind that ended in the interval that starts at `time`. */
struct wait_sum {
	int64_t time;
	int64_t total, unlisted;
	int state;
};

/* Every array is in order of time. */
struct timeline {
	const struct off_cpu_store *store;
	int64_t thread_id;
	GArray *stretches;
	GArray *wait_sums;
	GArray *observations[MAX_STATES];
	struct state_clock clock; /* numbers the states, and splits long intervals */
	sqlite3_stmt *queries[2];
};

/* The caller clears the timeline, even on failure. */
int timeline_init(struct timeline *timeline, const struct off_cpu_store *store, sqlite3 *db,
		  struct error *err);
void timeline_clear(struct timeline *timeline);

int timeline_read(struct timeline *timeline, int64_t thread_id, struct error *err);
