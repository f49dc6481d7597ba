/* An XLSX file with a sheet for each query. Text is always stored as text, never as a formula. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

struct sheet {
	const char *name; /* NULL ends a list */
	const char *sql;
};

/* Durations are written in milliseconds. A sheet with no rows is left out, but for the first. */
int workbook_write(const char *path, sqlite3 *db, const struct sheet *sheets, struct error *err);
