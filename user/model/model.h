/* The model is an SQLite database with the tables and views of model/schema/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "base/registry.h"
#include "model/sql.h"

/*
 * Opens a session directory, its database, a file that an importer knows, or with NULL the newest
 * session in the current directory. Only TEMP objects may be written.
 */
int model_open(const char *input, sqlite3 **db, struct error *err);

/* Changes the recorded definitions, such as symbols, before anything is derived from them. */
typedef int model_reviser(sqlite3 *db, const void *context, struct error *err);

/* Like model_open, but always from raw/, and the session's database is left alone. */
int model_open_revised(const char *input, model_reviser *revise, const void *context, sqlite3 **db,
		       struct error *err);

/* Takes NULL. */
void model_close(sqlite3 *db);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3, model_close)

/* The absolute path of what model_open opened; NULL for a model made otherwise. */
const char *model_input(sqlite3 *db);

/* An empty model in a temporary file. Fill its tables, then call model_derive. */
int model_create(sqlite3 **db, struct error *err);
int model_derive(sqlite3 *db, struct error *err);

/* A model of one's own to add to, with what `from` shows after any narrowing. */
int model_copy(sqlite3 *from, sqlite3 **db, struct error *err);

/*
 * model_open leaves msprof_<timestamp>.db in a session where it can. This fails if it could not:
 * with -EFBIG for the storage limit, and -ENOSPC for the disk.
 */
int model_check_kept(sqlite3 *db, struct error *err);

/* Writes the model, as narrowed, as a database file: to a stream, or whole or not at all. */
int model_write(sqlite3 *db, FILE *out, struct error *err);
int model_save(sqlite3 *db, const char *path, struct error *err);

/* Whether the directory holds a session. */
bool model_is_session(const char *path);

/* Keys of the `session` view. Text is for g_free, and NULL if the key is not set. */
int64_t model_int(sqlite3 *db, const char *key, int64_t fallback);
char *model_text(sqlite3 *db, const char *key);

/* Zero or NULL leaves a field out. */
struct model_filter {
	const char *thread; /* a glob on the name, or a tid */
	int64_t pid;
	int64_t from_ns, to_ns; /* since the recording's start, or since the epoch */
	const char *range;	/* a glob on the name of a range of marks */
};

/*
 * Shadows the tables and views with TEMP ones, so that every later query sees only what passes.
 * Call it once. It fails if nothing passes, and does nothing for an empty filter. It sets the
 * session's keys `narrowed` (the filter in words), and for a span `start_ns`, `end_ns`, `span_ns`
 * (the time covered) and `apportioned` (1: totals are estimates).
 *
 * A table is narrowed by its columns: thread_id, else process_id, else pid; then start_ns and
 * end_ns, cut to fit, else time_ns. model/span/TABLE.sql replaces the rule for time.
 */
int model_narrow(sqlite3 *db, const struct model_filter *filter, struct error *err);

/*
 * Steps run by order, among the files model/derive/NN-name.sql, whose order is NN:
 *   10 frame and stack    15 indexes    20 spans and totals of threads    30 open waits
 *   40-59 refining waits    60 stack_time    61-89 analyses    90 msprof's tables
 * Narrowing has its own, with model/narrow/NN-name.sql: there, those from 61 on see every table
 * narrowed, and may empty and refill one that has any of the columns above.
 */
struct model_step {
	int order;
	const char *name;
	int (*run)(sqlite3 *db, struct error *err);
};

#define REGISTER_DERIVE_STEP(step) REGISTER(derive_steps, step)
#define REGISTER_NARROW_STEP(step) REGISTER(narrow_steps, step)

struct importer {
	const char *name;
	/* `head` is the start of the file, NUL-terminated; empty for a directory. */
	bool (*recognizes)(const char *path, const char *head, size_t size);
	/* Fills an empty model, inside a transaction. What it leaves out is derived. */
	int (*load)(sqlite3 *db, const char *path, struct error *err);
};

#define REGISTER_IMPORTER(importer) REGISTER(importers, importer)
