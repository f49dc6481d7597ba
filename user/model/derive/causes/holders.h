/* Who held a lock at an instant: the thread that next released it. */
#pragma once

#include "model/derive/causes/history.h"

struct holders;

struct holders *holders_new(const struct history *history);
void holders_free(struct holders *holders);

struct holder {
	struct thread_history *thread; /* NULL if unknown */
	uint32_t release_stack;
	int64_t since, until; /* within the wait */
};

/* Whom a wait was for at `time`: a lock's holder, or else the thread that ended the wait. */
struct holder holder_at(const struct holders *holders, const struct stretch *wait, int64_t time);
