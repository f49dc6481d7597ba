/* SQLite calls that report through struct error. A "file" is an embedded one, by its path. */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, sqlite3_close_v2)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* sqlite3_open_v2(), for a file in any journal mode and any directory. */
int sql_open(const char *path, int flags, sqlite3 **db);

/* Describes the connection's last failure. */
int sql_fail(sqlite3 *db, struct error *err);

/* Each runs any number of statements. The format is SQLite's: %Q quotes text and %w a name. */
int sql_run(sqlite3 *db, const char *sql, struct error *err);
int sql_run_format(sqlite3 *db, struct error *err, const char *format, ...);
int sql_run_file(sqlite3 *db, const char *path, struct error *err);

int sql_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **stmt, struct error *err);
int sql_prepare_format(sqlite3 *db, sqlite3_stmt **stmt, struct error *err, const char *format,
		       ...);
int sql_prepare_file(sqlite3 *db, const char *path, sqlite3_stmt **stmt, struct error *err);

/* 1 for a row. At the end 0, or a negative errno, and the statement is ready to run again. */
int sql_step(sqlite3_stmt *stmt, struct error *err);

/* Binds 0 as NULL. */
void sql_bind_id(sqlite3_stmt *stmt, int index, int64_t id);

/* "" for NULL. Valid until the next step. */
const char *sql_column_text(sqlite3_stmt *stmt, int column);

/* A query's first value; `fallback` if there is none, it is NULL, or the query fails. */
int64_t sql_int(sqlite3 *db, const char *sql, int64_t fallback);
/* Likewise, as a string for g_free, or NULL. */
char *sql_text(sqlite3 *db, const char *sql);
