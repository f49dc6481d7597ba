/* Finds who waited for whom among the ranks of all of a job's sessions. */
#pragma once

#include "analyze/cluster/opening.h"

/* Fills the tables of late_tables.sql. The job must have its `ranks`, with their clocks. */
int late_find(struct model *job, const struct opening *opening, struct error *err);
