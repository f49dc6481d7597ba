/*
 * The functions that stand in for the MPI library's. Fortran's bindings call PMPI_NAME, so that is
 * defined too. Each takes as many words as the longest call does, and passes them all on.
 */
#include "record/inject/marks_writer.h"
#include "record/inject/mpi_trace.h"

#define ENTRY(symbol, name, is_large)                                                              \
	EXPORTED mpi_function symbol;                                                              \
	int symbol(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, \
		   word k, word l)                                                                 \
	{                                                                                          \
		static struct entry entry = { #symbol, NULL, CALL_##name, is_large };              \
                                                                                                   \
		return trace_call(&entry, (word[]){ a, b, c, d, e, f, g, h, i, j, k, l },          \
				  __builtin_return_address(0));                                    \
	}

#define ENTRIES(name, ...) ENTRY(MPI_##name, name, false) ENTRY(PMPI_##name, name, false)
#define LARGE_ENTRIES(name, ...) \
	ENTRIES(name) ENTRY(MPI_##name##_c, name, true) ENTRY(PMPI_##name##_c, name, true)

MPI_CALLS(ENTRIES, LARGE_ENTRIES)
