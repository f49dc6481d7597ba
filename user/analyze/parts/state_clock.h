/* Splits any span of a thread's life by state, in a time that does not grow with the span. */
#pragma once

#include "model/derive/timeline.h"

/* After the timeline's own states. */
enum {
	STATE_SHORT_WAITS = MAX_STATES, /* of any kind, which were only totalled */
	STATE_LEFT_OUT,			/* by narrowing */
	CLOCK_STATES
};

struct state_clock {
	struct timeline timeline;
	GArray *stints[CLOCK_STATES]; /* the time that is known exactly */
	GArray *blends;		      /* the rest, by interval */
};

/* How much apportioned time may still be wrong, in the interval that was last charged. */
struct doubt {
	int64_t total_ns;
	int64_t thread_id, interval_ns, left_ns;
};

/* The caller clears the clock, even on failure. */
int state_clock_init(struct state_clock *clock, sqlite3 *db, struct error *err);
void state_clock_clear(struct state_clock *clock);

int state_clock_read(struct state_clock *clock, int64_t thread_id, struct error *err);

/* Fills `split`, which lacks any time when the thread was not traced, and adds to `doubt`. */
void state_clock_split(const struct state_clock *clock, int64_t start, int64_t end,
		       int64_t split[CLOCK_STATES], struct doubt *doubt);

const char *state_clock_name(const struct state_clock *clock, int state);
