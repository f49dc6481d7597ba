/* The app's MPI library, without its header: what differs between Open MPI and MPICH's family. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Any argument of an MPI call. Only the low half of an int or of an MPICH handle is defined. */
typedef uintptr_t word;

#define MAX_ARGUMENTS 12

/* The ABIs of x86-64 and arm64 let a function be given more arguments than it takes. */
typedef int mpi_function(word, word, word, word, word, word, word, word, word, word, word, word);

struct mpi_library {
	word world, in_place, no_status;
	size_t handle_bytes, status_bytes;
	int null_rank; /* MPI_PROC_NULL */
	bool is_open_mpi;

	int (*query_thread)(int *level);
	int (*type_size)(word type, int64_t *bytes);
	int (*comm_rank)(word comm, int *rank);
	int (*comm_is_inter)(word comm, int *is_inter);
	int (*comm_group)(word comm, word *group);
	int (*comm_remote_group)(word comm, word *group);
	int (*group_size)(word group, int *size);
	int (*group_translate)(word from, int count, const int *ranks, word to, int *translated);
	int (*group_free)(word *group);
};

extern struct mpi_library mpi;

/* The definition that the app would have reached without us, or NULL. */
void *library_symbol(const char *name);

/* Fills in `mpi`. False if the library is of no known kind. */
bool library_identify(void);

static inline word handle_of(word argument)
{
	return mpi.is_open_mpi ? argument : (uint32_t)argument;
}

static inline word handle_at(word array, size_t index)
{
	return mpi.is_open_mpi ? ((const word *)array)[index] : ((const uint32_t *)array)[index];
}

/* Large enough for either library's MPI_Status. */
union status {
	struct open_mpi_status {
		int source, tag, error, is_cancelled;
		size_t bytes;
	} open_mpi;
	struct mpich_status {
		uint32_t low_bytes, high_bytes_and_cancelled;
		int source, tag, error;
	} mpich;
};

struct envelope {
	int source; /* negative if no message came */
	int tag;
	uint64_t bytes;
};

struct envelope status_at(word array, size_t index);
