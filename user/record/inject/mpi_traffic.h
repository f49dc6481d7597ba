/* What a call that has succeeded sent, received, began or completed. The caller holds the lock. */
#pragma once

#include "record/inject/mpi_comms.h"
#include "record/inject/mpi_ledger.h"
#include "record/inject/mpi_spec.h"

/* A request of the app's. */
struct request {
	word handle;	 /* 0 if it is none of those that are followed */
	uint64_t serial; /* the library may give the handle to another thread as soon as it is done
			  */
	struct comm comm;
	struct ticket ticket;
	uint64_t bytes; /* of a persistent send, as are the peer and the tag */
	int peer, tag;
	enum mpi_call call; /* that its bytes count for */
	bool receives, is_persistent, is_active;
};

struct call {
	const struct call_spec *spec;
	const word *arguments;
	bool is_large;
	struct timing timing;
	struct request *requests; /* those that it may complete, as they were before it */
	int request_count;
};

static inline word argument(const struct call *call, uint8_t position)
{
	return call->arguments[position - 1];
}

static inline int int_behind(const struct call *call, uint8_t position)
{
	return *(const int *)argument(call, position);
}

void traffic_open(int own_rank);

/* Before the call: fills its `requests`. */
void traffic_copy_requests(struct call *call);

void traffic_account(const struct call *call);

/* Accounts for a collective with no data. */
void traffic_meet(const struct comm *comm, const struct timing *timing);
