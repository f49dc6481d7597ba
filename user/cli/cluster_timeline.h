/* The ranks of a job in one Chrome trace, on one clock. It joins cluster/ and export/. */
#pragma once

#include "analyze/cluster/job.h"

#define CLUSTER_TIMELINE_NAME "cluster_timeline.json"

int cluster_timeline_write(sqlite3 *job, const struct job_request *request, int directory_fd,
			   struct error *err);
