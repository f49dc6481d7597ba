/*
 * The threads of a parallel job that wait for each other, in memory. They may come from one model,
 * or from one for each host. Every array is in order of time.
 */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* A state at a stack. Equal ones of an input are one object. */
struct doing {
	GQuark state;
	uint32_t stack;	 /* 0 if unknown */
	GQuark function; /* the program's own; this and `place` may be 0 */
	GQuark place;
	GQuark call;	/* of a communication library, if the stack shows one */
	bool is_inside; /* such a library */
};

/* A thread's pieces follow one another without a gap. */
struct piece {
	int64_t start, end;
	int64_t seen;		   /* the time of its evidence */
	int64_t queued_before;	   /* the thread's time in run queues, up to `start` */
	const struct doing *doing; /* NULL where the model was narrowed away */
	const struct doing
		*worked; /* the last that it was seen to run outside the library; may be NULL */
	bool is_inside;
};

struct transfer {
	int64_t start, end;
};

struct rank_wait {
	int64_t start, end;
	union {
		const struct meeting *meeting; /* until all inputs are read */
		const struct member *late;
	};
	const struct doing *where; /* may be NULL */
	GQuark call;
	union {
		uint32_t role; /* likewise */
		float share;
	};
};

struct member {
	int64_t thread_id, rank;
	int64_t shift;	/* was added to its times, to put them on the job's clock */
	int64_t launch; /* how many earlier processes of its input had the same rank */
	GArray *pieces, *waits;
	GArray *transfers; /* what is left of its long traced calls, after their waits */
};

struct party {
	GPtrArray *members;
	GPtrArray *doings;    /* of all inputs, to free */
	GHashTable *meetings; /* empty unless MPI was traced */
	int64_t sample_period;
	bool has_shifted_clocks; /* or unknown ones: too rough to set one sample against another */
	GQuark running, runnable;
};

static inline struct piece *piece_of(const struct member *member, guint index)
{
	return &g_array_index(member->pieces, struct piece, index);
}

static inline struct rank_wait *wait_of(const struct member *member, guint index)
{
	return &g_array_index(member->waits, struct rank_wait, index);
}

static inline bool party_is_traced(const struct party *party)
{
	return g_hash_table_size(party->meetings);
}

/* An instant on the job's clock. Limited so that a damaged file's cannot overflow. */
static inline int64_t member_time(const struct member *member, sqlite3_stmt *row, int column)
{
	const int64_t time = sqlite3_column_int64(row, column);

	return CLAMP(time, 0, INT64_MAX / 4) + member->shift;
}
