/*
 * Each CPU's sampling timer. At a steady period it would fall in step with a loop whose length
 * divides that, and always find it at the same place. So the period keeps changing.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct timers {
	GArray *fds; /* by CPU; -1 for one that is offline. They belong to their links. */
	int64_t mean_period_ns;
	int64_t due_ns; /* of the next change, on CLOCK_MONOTONIC */
	bool is_fast;
};

struct timer_round {
	int64_t period_ns;
	int64_t samples;
};

/* A round gains about one sample on a steady timer, and the next loses it again. */
struct timer_round timers_next_round(struct timers *timers);

/* Changes the period, if that is due. Returns the time until it next is. */
int64_t timers_vary(struct timers *timers);
