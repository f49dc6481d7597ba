/* Communicators, by an id that is the same on all their ranks. The caller holds the lock. */
#pragma once

#include "record/inject/mpi_library.h"

/* Ranks of MPI_COMM_WORLD, or negative for a process outside it. Never freed. */
struct group {
	uint64_t hash;
	int size;
	int ranks[];
};

struct comm {
	uint64_t id;
	const struct group *peers; /* the other side's, for an intercommunicator; NULL if unknown */
	int rank, size;
};

/* The handle must be one that a call has just succeeded on. */
struct comm comm_of(word handle);

/* `origin` tells it from others with the same ranks. 0 forgets the handle. */
void comm_set_origin(word handle, uint64_t origin);

static inline int world_rank(const struct comm *comm, int rank)
{
	return comm->peers && rank >= 0 && rank < comm->peers->size ? comm->peers->ranks[rank] : -1;
}
