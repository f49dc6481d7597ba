/* The result of job_analyze(), for people and for programs. */
#pragma once

#include <stdio.h>

#include "analyze/cluster/job.h"

/* A warning for each of the first problems. */
void cluster_warn(sqlite3 *job);

int cluster_print(sqlite3 *job, const GPtrArray *recipes, FILE *out, struct error *err);

/* Writes cluster_analysis.db, a CSV file for each of its tables, and cluster.html. */
int cluster_write_files(sqlite3 *job, const struct job_request *request, int directory_fd,
			struct error *err);
