/* The files of a job that was analysed, and the document that shows it. */
#pragma once

#include "analyze/cluster/job.h"
#include "output/document.h"

struct cluster_result {
	struct document document;
	GPtrArray *sections, *queries; /* what the document points to */
	struct section *added;
};

/* Prints the job's problems as warnings. Takes NULL. */
void cluster_warn(sqlite3 *job);

/* Clear *result even on failure. */
int cluster_result_open(struct model *job, const struct job_request *request,
			struct cluster_result *result, struct error *err);
void cluster_result_clear(struct cluster_result *result);

/* Writes the database, a CSV file for each table, and the page. */
int cluster_write(const struct document *document, int directory_fd, struct error *err);
