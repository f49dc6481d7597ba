/*
 * Finds resting places: where threads wait between two pieces of work. Threads that run the same
 * code share their evidence, so a place is a call and a kind of wait, of any thread.
 */
#pragma once

#include "model/derive/causes/history.h"

/* Waits at one place: of all threads, or of one. */
struct wait_tally {
	int64_t first, last;
	double time, count;
	double held; /* of the time, with a lock that others waited for */
	double by_waker[WOKEN_BY_INTERRUPT + 1];
	uint32_t records, listed;
};

struct wait_place {
	uint32_t call;
	GQuark kind;
	enum wait_class wait_class;
	uint32_t flags; /* of its stacks */
	struct wait_tally tally;
	bool recurs; /* some thread waited here more than once */
	bool is_rest;
	bool is_outranked; /* a thread that waits here rests elsewhere */
	uint32_t helpers;  /* the program's functions between the loop and the wait */
};

/* One thread's waits at one place. */
struct place_use {
	struct thread_history *thread;
	struct wait_place *place;
	struct wait_tally tally;
	const struct stretch *longest;
	bool is_idle; /* for idle.c */
};

/* A lookup of rests_use that succeeded. */
struct recent_use {
	struct place_use *use;
	GQuark kind;
	uint32_t stack;
};

struct rests {
	const struct history *history;
	GHashTable *places, *uses; /* sets */
	GHashTable *by_thread;	   /* a GPtrArray of each thread's uses, longest first */
	struct recent_use *recent;
};

void rests_find(struct rests *rests, const struct history *history);
void rests_clear(struct rests *rests);

/* NULL if the thread has no such wait, or only short ones with no stack. */
struct place_use *rests_use(const struct rests *rests, struct thread_history *thread, GQuark kind,
			    uint32_t stack);

/*
 * Whether its waker was in the same piece of work, as when two backends of a database want one row.
 */
bool rests_woken_by_peer(const struct rests *rests, const struct stretch *wait);

static inline const GPtrArray *rests_of_thread(const struct rests *rests,
					       const struct thread_history *thread)
{
	return g_hash_table_lookup(rests->by_thread, thread);
}
