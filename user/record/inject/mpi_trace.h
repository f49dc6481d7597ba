/* Makes an MPI call for the app, and accounts for it by its row of mpi_calls.h. */
#pragma once

#include "record/inject/mpi_calls.h"
#include "record/inject/mpi_library.h"

/* One of the functions that this library defines. */
struct entry {
	const char *symbol;
	mpi_function *next;
	enum mpi_call call;
	bool is_large;
};

int trace_call(struct entry *entry, word arguments[MAX_ARGUMENTS], const void *site);
