/* What is known of one thread, for working out its rows of stack_time. */
#pragma once

#include "model/model.h"

/* States are numbered. A wait's kind gets the next number when it is first met. */
enum {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_OTHER,
	MAX_STATES = 32
};

struct interval {
	int64_t start, end;
	int64_t running, runnable, waiting;
	int64_t totals_from; /* the date of its totals, which go to the last piece if it is split */
};

/* Time that is known exactly. A thread's stretches do not overlap. */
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
	int64_t thread_id;
	bool takes_all;	   /* makes a stretch of every row of off_cpu; set it after timeline_init */
	GArray *intervals; /* none longer than a second */
	GArray *stretches;
	GArray *wait_sums;
	GArray *observations[MAX_STATES];
	GPtrArray *state_names;
	sqlite3_stmt *queries[4];
};

/* The caller clears the timeline, even on failure. */
int timeline_init(struct timeline *timeline, sqlite3 *db, struct error *err);
void timeline_clear(struct timeline *timeline);

int timeline_read(struct timeline *timeline, int64_t thread_id, struct error *err);

/* The index of the first stretch that ends after `time`. */
guint timeline_stretch_after(const struct timeline *timeline, int64_t time);

/* `amount * part / whole`, rounded down and without overflow; 0 if `whole` is. */
static inline int64_t share_of(int64_t amount, int64_t part, int64_t whole)
{
	return whole > 0 ? (int64_t)((__int128)amount * part / whole) : 0;
}
