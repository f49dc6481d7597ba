/*
 * Runs a script, which may be a user's. It may read the model, and write only TEMP tables of its
 * own, which are dropped when it ends.
 */
#pragma once

#include "analyze/script.h"
#include "model/model.h"

/* Receives what each SELECT yields. `columns`, which may be NULL, comes before its rows. */
struct script_sink {
	int (*columns)(void *context, sqlite3_stmt *select, struct error *err);
	int (*row)(void *context, sqlite3_stmt *select, struct error *err);
	void *context;
};

/* The values of parameters are those of `declarer`, which is usually the script itself. */
int script_run(const struct script *script, const struct script *declarer, struct model *model,
	       const struct script_sink *sink, struct error *err);

/* The index of the column with that name, or -1. */
int script_column(sqlite3_stmt *select, const char *name);
