/* The folder that Ascend's profiler writes for a rank, as text or as databases. */
#pragma once

#include "model/sql.h"

/* The profiler's database in or under the directory, for g_free; NULL if there is none. */
char *ascend_database_in(const char *directory);

/* From profiler_info_N.json, beside `file` or a level above it; else -1. */
int64_t ascend_rank(const char *file);

/*
 * Tells a device's tasks apart in a trace that was just read. If `path` is not NULL, it is the
 * trace's, and the files beside it are read too.
 */
int ascend_complete_trace(sqlite3 *db, const char *path, struct error *err);

/* Reads the framework's and the device's tables. msprof.c has copied the host's. */
int ascend_read_database(sqlite3 *file, sqlite3 *db, const char *path, struct error *err);
