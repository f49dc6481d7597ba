#include "record/sources/all.h"

extern const struct source marks_source, openmp_source, kupl_source, calls_source, host_source;
extern const struct source cpu_source, io_source, jit_source, mpi_source, titles_source;

/* The host's options can add to the calls that are traced, so io_source comes after it. */
const struct source *const all_sources[] = {
	&marks_source, &mpi_source, &openmp_source, &kupl_source,   &calls_source, &host_source,
	&cpu_source,   &io_source,  &jit_source,    &titles_source, NULL,
};
