/* Analyses the ranks of a job into one database. */
#pragma once

#include "analyze/cluster/gather.h"

/*
 * Makes a database, for model_close(), with a table for each recipe and these two:
 *   ranks(rank, host, clock, clock_offset_ns, clock_error_ns, start_ns, end_ns, input)
 *   problems(input, problem)   also when it fails for want of any rank
 * What the files of analyze/cluster/gather/ yield is in TEMP tables of their names.
 */
int job_analyze(const struct job_request *request, struct model **model, struct error *err);
