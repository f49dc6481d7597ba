/* The result of job_analyze(), for people and for programs. */
#pragma once

#include "analyze/cluster/job.h"

/* A warning for each of the first problems. */
void cluster_warn(sqlite3 *job);

/* Writes cluster_analysis.db, a CSV file for each of its tables and cluster.html, and prints. */
int cluster_write(struct model *job, const struct job_request *request, int directory_fd, FILE *out,
		  struct error *err);
