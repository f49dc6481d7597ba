/* What a row of mpi_calls.h says of a call. */
#pragma once

#include <stdint.h>

/* Some code tests for a range of these, so their order matters. */
enum call_kind {
	TIMED,
	INIT,
	FINALIZE,
	ABORT,
	SEND,
	RECEIVE,
	EXCHANGE,
	PLAN_SEND, /* makes a persistent request */
	PLAN_RECEIVE,
	PEEK,  /* sees a message, and leaves it */
	MATCH, /* takes a message, without its data */
	FETCH, /* gets that data */
	START,
	COMPLETE_ALL,
	COMPLETE_ANY,  /* an index follows the requests */
	COMPLETE_SOME, /* a count and indexes follow them */
	FORGET_REQUEST,
	FORGET_COMM,
	ALL_MEET, /* a collective that nobody leaves before all have come */
	SOME_MEET,
};

/* What a count is. */
enum spread {
	ONCE,
	TO_EACH,	/* peer */
	TO_EACH_MEMBER, /* of the caller's own side */
	/* The rest are arrays. */
	BY_PEER,
	TYPED_BY_PEER, /* and the types are one too */
	BY_MEMBER,
	OWN_ENTRY,
};

struct amount {
	uint8_t count, type, spread;
};

/* The positions of a call's arguments, from 1. A tag follows each of `peer` and `source`. */
struct call_spec {
	uint8_t kind;
	struct amount data, in_place; /* the second counts if `buffer` is MPI_IN_PLACE */
	uint8_t buffer;		      /* the first argument, unless it is given */
	uint8_t peer, source, root, comm;
	uint8_t made;		   /* a new communicator */
	uint8_t requests, request; /* their number, and the array */
	uint8_t flag, status;
};
