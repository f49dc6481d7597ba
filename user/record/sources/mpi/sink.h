/* Turns what the ranks write into records. No field of it is trusted. */
#pragma once

#include "record/sources/arena/arena.h"

struct mpi_sink {
	struct recording *recording;
	struct arena *arena;
	int64_t faults[ARENA_FAULTS];
	int64_t unmatched;
	bool has_ranks, has_unknown_library;
};

struct consumer mpi_sink_init(struct mpi_sink *sink, struct recording *recording);

/* Moves the counts of faults to the session. */
void mpi_sink_write_losses(struct mpi_sink *sink);
