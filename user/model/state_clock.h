/*
 * Splits any span of a thread's life by state. All that apportions time to a span does it here, so
 * that a span's figures are the same in every command.
 *
 * Rows of off_cpu count exactly. The rest of an interval is known only by its totals, which are
 * spread evenly over it. A split is the difference of two running sums, so the splits of adjacent
 * spans add up, and those of whole intervals are the recorded totals.
 */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* A wait's kind gets the next free number when it is first met. */
enum {
	STATE_RUNNING,
	STATE_RUNNABLE,
	STATE_OTHER,
	MAX_STATES = 32,
	STATE_SHORT_WAITS = MAX_STATES, /* of any kind, which were only totalled */
	STATE_LEFT_OUT,			/* by narrowing */
	CLOCK_STATES
};

/* A year. A longer interval can only come from a damaged file, and is ignored. */
#define MAX_INTERVAL_NS (366LL * 86400 * 1000000000)

struct state_times {
	int64_t running, runnable, waiting;
};

/* A row of thread_time. */
struct clock_interval {
	int64_t rowid, start, end;
	struct state_times spread;	  /* its totals, less the exact time */
	struct state_times spread_before; /* of all earlier intervals */
	int64_t exact_before, exact;	  /* the exact time before it, and in it */
};

struct state_clock {
	int64_t thread_id;
	GArray *intervals;
	GArray *exact[CLOCK_STATES];
	GPtrArray *state_names;
	sqlite3_stmt *interval_rows, *off_cpu_rows;
};

/* An upper bound on how wrong a sum of splits is. Start with all zero. */
struct split_error {
	int64_t total_ns;
	int64_t thread_id, interval_start, left_ns; /* what the last interval can still add */
};

/* `prefix` is "main." to see past narrowing, else "". Clear the clock even on failure. */
int state_clock_init(struct state_clock *clock, sqlite3 *db, const char *prefix, struct error *err);
void state_clock_clear(struct state_clock *clock);

/* Turns to a thread. Only spans between `from` and `to` can then be split. */
int state_clock_read(struct state_clock *clock, int64_t thread_id, int64_t from, int64_t to,
		     struct error *err);

/*
 * Adds the span's time to `split`, but for any in which the thread was not traced. `error` may be
 * NULL. Returns how much of it was spread, not exact.
 */
int64_t state_clock_split(const struct state_clock *clock, int64_t start, int64_t end,
			  int64_t split[CLOCK_STATES], struct split_error *error);

int state_clock_number(struct state_clock *clock, const char *wait_kind);
const char *state_clock_name(const struct state_clock *clock, int state);

/* With all kinds of wait as one. */
struct state_times state_times_of(const int64_t split[CLOCK_STATES]);

static inline int64_t state_times_sum(struct state_times times)
{
	return times.running + times.runnable + times.waiting;
}

/* `amount * part / whole`, rounded down and without overflow; 0 if `whole` is. */
static inline int64_t share_of(int64_t amount, int64_t part, int64_t whole)
{
	return whole > 0 ? (int64_t)((__int128)amount * part / whole) : 0;
}
