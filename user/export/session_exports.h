/* The files that a session gets with --type=text. */
#pragma once

#include "model/model.h"

/*
 * Writes report.csv, report.html and mindstudio_profiler_output/ into session_dir. Together they
 * take at most budget_bytes; 0 means no limit. One that would not fit in that, or on the disk, is
 * left out with a line that gives the command to make it elsewhere, which is not a failure.
 */
int export_session_files(sqlite3 *db, const char *session_dir, int64_t budget_bytes,
			 struct error *err);

/* The same files, in any directory. Here, one that does not fit is a failure. */
int export_text_files(sqlite3 *db, const char *directory, struct error *err);
