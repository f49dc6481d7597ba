/* Follows every wait through its wakers, to what the thread at the chain's end was doing. */
#pragma once

#include "model/derive/causes/history.h"

/* Longer chains count as this long. */
#define MOST_LINKS 3

struct activity {
	struct thread_history *thread; /* NULL if unknown */
	GQuark state;
	uint32_t stack;
};

/* Equal chains are one object. */
struct chain {
	struct activity next; /* of the thread that was waited for */
	struct activity end;  /* of the waiter itself, if it waited for no traced thread */
	uint32_t waker_stack; /* where `next` woke the waiter, or released the lock */
	uint32_t links;	      /* the threads after the waiter */
	/* If the end is a wait, what ended that. */
	enum waker woken_by;
	uint32_t outsider_pid;
	GQuark outsider_name;
	uint32_t is_estimate;
	uint32_t number; /* in the order of their making; not part of what makes them equal */
};

/* A wait's pieces follow one another from its start to its wake-up. */
struct piece {
	int64_t until;
	const struct chain *chain;
};

struct chains {
	GArray *pieces;
	GHashTable *distinct;
};

/* Gives every wait of the history at least one piece. */
void chains_follow(struct chains *chains, struct history *history);
void chains_clear(struct chains *chains);

static inline const struct piece *pieces_of(const struct chains *chains, const struct stretch *wait)
{
	return &g_array_index(chains->pieces, struct piece, wait->first_piece);
}

/* The index of the wait's piece that holds `time`, or else of the nearest one. */
guint piece_at(const struct chains *chains, const struct stretch *wait, int64_t time);
