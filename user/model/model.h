/* The model is an SQLite database with the tables and views of model/schema/. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "model/sql.h"
#include "session/position.h"

struct model {
	sqlite3 *db;
	char *input;	/* the absolute path of what model_open opened; else NULL */
	int scratch_fd; /* the nameless file of a model from model_create; else -1 */
	bool is_narrowed;
	bool is_incomplete;	       /* until model_complete */
	struct off_cpu_store *off_cpu; /* holds that table's rows meanwhile; else NULL */
	/* Why a model that was loaded from raw/ could not be saved in its session; else 0. */
	int unsaved_rc;
	bool is_to_be_kept; /* by model_keep */
	struct error unsaved_err;
	GHashTable *ran; /* the SQL that has made its TEMP objects, and so must not run again */
};

typedef struct model Model; /* for g_autoptr */

/*
 * Opens a session directory, its database, a file that an importer knows, or with NULL the newest
 * session in the current directory. Only TEMP objects may be written.
 */
int model_open(const char *input, struct model **model, struct error *err);

/* Changes the recorded definitions, such as symbols, before anything is derived from them. */
typedef int model_reviser(sqlite3 *db, const void *context, struct error *err);

/* NULL leaves a field out. */
struct model_request {
	/* The model is then always made from raw/, and the session's database is left alone. */
	model_reviser *revise;
	const void *context;
	/* What it will be narrowed to. Of a long recording with no database, only a part may be
	 * read. */
	const struct model_filter *filter;
	/* Enough for the summary. The rest, and the database, are left to model_keep. */
	bool is_brief;
};

/* Like model_open. */
int model_open_for(const char *input, const struct model_request *request, struct model **model,
		   struct error *err);

/* A part of a recording that goes on, without unspool's own processes. */
int model_open_window(const char *session_dir, struct session_position from,
		      struct session_position to, struct model **model, struct error *err);

/* Any SQLite database, as it is. `flags` are those of sqlite3_open_v2(). */
int model_connect(const char *path, int flags, struct model **model, struct error *err);

/* Takes NULL. */
void model_close(struct model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_close)

/* An empty model in a temporary file. Fill its tables, then derive and complete it. */
int model_create(struct model **model, struct error *err);

/* A model of one's own to add to, with what `from` shows after any narrowing. */
int model_copy(struct model *from, struct model **model, struct error *err);

/*
 * For a child process to read while `from` is completed. It shows no narrowing, and borrows the
 * rows of off_cpu. The caller closes it, even on failure.
 */
int model_clone(const struct model *from, struct model **model, struct error *err);

/*
 * Leaves msprof_<timestamp>.db in the session, if model_open has not. Fails if either could not:
 * with -EFBIG for the storage limit, and -ENOSPC for the disk.
 */
int model_keep(struct model *model, struct error *err);

/* Writes the model, as narrowed, as a database file: to a stream, or whole or not at all. */
int model_write(struct model *model, FILE *out, struct error *err);
int model_save(struct model *model, const char *path, struct error *err);

/* Whether the directory holds a session. */
bool model_is_session(const char *path);

/* Such an input is a trace, and can be opened only once. "-" is standard input. */
bool model_is_pipe(const char *input);

/* Keys of the `session` view. Text is for g_free, and NULL if the key is not set. */
int64_t model_int(sqlite3 *db, const char *key, int64_t fallback);
char *model_text(sqlite3 *db, const char *key);

/* An instant by the local clock, with no date. */
struct time_of_day {
	bool is_given;
	int64_t since_midnight_ns;
};

/* Zero or NULL leaves a field out. */
struct model_filter {
	const char *thread;  /* a glob on the name, or a tid */
	const char *pids;    /* numbers with commas between */
	const char *process; /* a glob on the name or the command line */
	const char *cgroup;  /* a glob on the path, or on a unit or a container in it */
	/* Since the recording's start, or since the epoch. A negative one counts from the end. */
	int64_t from_ns, to_ns;
	struct time_of_day from_clock, to_clock; /* in place of those */
	const char *range;			 /* a glob on the name of a range of marks */
};

/* Whether it leaves out any thread or any time. */
bool filter_narrows(const struct model_filter *filter);

/*
 * Shadows the tables and views with TEMP ones, so that every later query sees only what passes.
 * Call it once. It fails if nothing passes, and does nothing for an empty filter. It sets the
 * session's keys `narrowed` (the filter in words), and for a span `start_ns`, `end_ns`, `span_ns`
 * (the time covered) and `apportioned` (1: totals are estimates).
 *
 * A table is narrowed by its columns: thread_id, else process_id, else pid; then start_ns and
 * end_ns, cut to fit, else time_ns. model/span/TABLE.sql replaces the rule for time.
 */
int model_narrow(struct model *model, const struct model_filter *filter, struct error *err);

/* False for a view. */
bool model_has_column(sqlite3 *db, const char *table, const char *column);

/* A checksum of the schema, which the header of a saved database carries too. */
uint32_t model_schema_checksum(void);
