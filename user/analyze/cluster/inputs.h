/* Finds the recordings of a job's ranks. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

#define CLUSTER_OUTPUT_NAME "cluster_analysis_output"

/* The paths of the sessions and traces at or under `path`, the last changed first. */
int inputs_find(const char *path, GPtrArray **inputs, struct error *err);

/* Whether it is a Chrome trace, or the folder of an Ascend profile that holds one. */
bool inputs_is_trace(const char *path);

/* Adds each of the NULL-terminated `paths`, or if that is a directory, the traces in it. */
int inputs_add_traces(GPtrArray *inputs, const char *const *paths, struct error *err);

/* The N of "rankN", "rank-N" or "rank_N" in the last part of the path, or -1. */
int64_t inputs_rank_in_name(const char *path);
