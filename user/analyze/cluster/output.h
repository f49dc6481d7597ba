/* The result of job_analyze(), for people and for programs. */
#pragma once

#include "analyze/cluster/job.h"
#include "output/document.h"

/* A warning for each of the first problems. */
void cluster_warn(sqlite3 *job);

/* The sections of result.sql, and one for each recipe. */
struct cluster_result {
	struct document document;
	GPtrArray *sections, *owned;
};

/* Clear the result even on failure. */
int cluster_result_open(struct cluster_result *result, struct model *job,
			const struct job_request *request, struct error *err);
void cluster_result_clear(struct cluster_result *result);

/* Writes cluster_analysis.db, a CSV file for each of its tables, and cluster.html. */
int cluster_write_files(const struct document *document, int directory_fd, struct error *err);
