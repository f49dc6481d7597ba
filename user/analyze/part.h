/*
 * Parts are TEMP tables, views and SQL functions that analyses share, made when first needed. A
 * part is the file analyze/parts/NAME.sql, which may have a line "-- needs: OTHER...", followed by
 * every function that is registered under its name.
 */
#pragma once

#include "model/model.h"

struct part {
	const char *name;
	int (*make)(sqlite3 *db, struct error *err);
};

#define REGISTER_PART(part) REGISTER(parts, part)

/* `names` are between blanks, or NULL. The SQL functions of output/format.h always come too. */
int parts_require(sqlite3 *db, const char *names, struct error *err);

/* Runs `sql`, unless that was done for `owner` on this connection. */
int part_run_once(sqlite3 *db, const void *owner, const char *sql, struct error *err);
