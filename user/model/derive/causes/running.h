/* What a thread did between its recorded stretches off the CPU, as far as samples tell. */
#pragma once

#include "model/derive/causes/history.h"

struct running;

struct running *running_new(const struct history *history);
void running_free(struct running *running);

/* A sample of running, or of the waits that were too short to be recorded. */
struct glimpse {
	int64_t time;
	uint32_t stack;
	const struct stretch *wait; /* NULL for running */
};

/*
 * The best guess for `time`, which no stretch of the thread holds. Samples from before `since` are
 * not used. Lowers *until to where the guess stops holding.
 */
struct glimpse running_at(const struct running *running, const struct thread_history *thread,
			  int64_t since, int64_t time, int64_t *until);
