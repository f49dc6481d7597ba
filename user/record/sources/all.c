#include "record/sources/all.h"

extern const struct source marks_source, openmp_source, kupl_source, calls_source, host_source;

const struct source *const all_sources[] = {
	&marks_source, &openmp_source, &kupl_source, &calls_source, &host_source, NULL,
};
