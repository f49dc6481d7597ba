/* What the files of model/ share. */
#pragma once

#include "model/model.h"

int model_connect(const char *path, int flags, sqlite3 **db, struct error *err);

void model_set_input(sqlite3 *db, const char *path);

/* The nameless file behind a model from model_create; -1 for any other. */
int model_scratch_fd(sqlite3 *db);

/* False for a view. */
bool model_has_column(sqlite3 *db, const char *table, const char *column);

/* A checksum of the schema, which the header of a saved database carries too. */
uint32_t model_schema_checksum(void);

int model_run_narrow_steps(sqlite3 *db, struct error *err);

int derive_msprof_tables(sqlite3 *db, struct error *err);

struct revision {
	model_reviser *revise;
	const void *context;
};

/* Makes a model from raw/. `revision` may be NULL. The caller closes `db`, even on failure. */
int model_load_session(const char *session_dir, const struct revision *revision, sqlite3 **db,
		       struct error *err);

int model_open_session(const char *session_dir, sqlite3 **db, struct error *err);

/* -ENOMSG, with no message, if it is some other program's database. */
int model_open_database(const char *path, sqlite3 **db, struct error *err);

/* Whether the file is as model_write left it. */
bool database_is_intact(const char *path);

/* model_write, as an output_writer. */
int database_writer(FILE *out, void *db, struct error *err);
