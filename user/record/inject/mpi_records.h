/* What the MPI library writes to its arena. Times are those of writer_now(). */
#pragma once

#include "record/inject/marks_arena.h"
#include "record/inject/mpi_calls.h"

#define MPI_ARENA_VARIABLE "UNSPOOL_MPI"
#define MPI_LIBRARY "libunspool-mpi.so"

/* Each comment names the payload. Those after MARK_HELLO are kept even before recording. */
enum mpi_op {
	OP_MEETING = 1,		    /* mpi_meeting */
	OP_CALL_TOTAL,		    /* mpi_total, of the call in `number` */
	OP_PAIR_TOTAL,		    /* mpi_total, of the sends to the rank in `number` */
	OP_JOINED = MARK_HELLO + 1, /* mpi_world */
	OP_FINALIZED,
	OP_UNKNOWN_LIBRARY,
	OP_UNMATCHED, /* a count, in `number` */
};

enum mpi_role {
	ROLE_SENDER,
	ROLE_RECEIVER,
	ROLE_MEMBER, /* of a collective that some may leave before all have come */
	ROLE_ROOT,   /* likewise */
	ROLE_PEER,   /* of one that nobody leaves before all have come */
	MPI_ROLES
};

/*
 * One rank's part in a message or a collective. The n-th of a channel is the same one on every
 * rank. The rank came to it at `arrival`, and was in a call that needed it from `start` to `end`.
 */
struct mpi_meeting {
	uint64_t arrival, start, end;
	uint64_t channel;
	uint32_t sequence;
	uint32_t site; /* the low half of the address that the call returns to */
	uint32_t call;
	uint32_t role;
};

/* Since `start`, and up to the record's own time. */
struct mpi_total {
	uint64_t start;
	uint64_t count, time, bytes;
};

struct mpi_world {
	int32_t rank, size;
};
