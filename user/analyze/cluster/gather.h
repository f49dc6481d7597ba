/* Brings what each input yields into the job's database, with one input for each rank. */
#pragma once

#include "analyze/cluster/readers.h"
#include "analyze/cluster/recipes.h"

#define GATHERED_PREFIX "gathered:"

struct rank_span {
	int64_t low, high;
};

struct job_request {
	const char *path;
	const char *baseline; /* another job; may be NULL */
	const GPtrArray *recipes;
	const GArray *ranks; /* of struct rank_span; NULL for all */
	struct opening opening;
	int threads;
};

/*
 * Fills a TEMP table for each file of analyze/cluster/gather/, rank_source(rank, input), and one
 * called GATHERED_PREFIX and its name for each recipe that has a rank.sql. For the baseline, each
 * name starts with "base_". What cannot be used goes into `problems`.
 */
int gather_job(const struct job_request *request, bool is_baseline, sqlite3 *db, struct error *err);
