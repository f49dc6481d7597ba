/* What the files of model/ share. */
#pragma once

#include "model/model.h"

/* An empty path is a temporary file. */
int model_connect(const char *path, int flags, sqlite3 **db, struct error *err);
int model_create_at(const char *path, sqlite3 **db, struct error *err);
int model_run_narrow_steps(sqlite3 *db, struct error *err);

/* Fills an empty model from raw/, and derives the rest. */
int model_load_session(sqlite3 *db, const char *session_dir, struct error *err);

int model_open_session(const char *session_dir, sqlite3 **db, struct error *err);
int model_open_database(const char *path, sqlite3 **db, struct error *err);
