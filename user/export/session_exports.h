/*
 * The files that a session gets at its end. One that would pass the storage limit, or take the
 * disk's last 20 MB, is left out with a line that gives the command to make it elsewhere, which is
 * not a failure. `db` is the session's model, from model_open.
 */
#pragma once

#include "model/model.h"

/* msprof_<timestamp>.db */
int export_session_database(struct model *model, struct error *err);

/* That, report.csv, report.html and mindstudio_profiler_output/ */
int export_session_files(struct model *model, struct error *err);

/* The same files, in any directory. Here, one that does not fit is a failure. */
int export_text_files(struct model *model, const char *directory, struct error *err);

/* Whether it has so many events that its files take seconds to write. */
bool export_is_long(struct model *model);
