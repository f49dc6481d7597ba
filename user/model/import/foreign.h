/* Copies tables out of a database that another program wrote, whatever its version. */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* A database has only the tables that were asked for. One that it lacks is copied as empty. */
struct foreign_table {
	const char *table, *columns;
	const char *sound; /* a condition on a row. The others are dropped, and counted. */
};

#define TIME(column) "typeof(" column ") = 'integer' AND " column " BETWEEN 0 AND 4e18"
#define AMOUNT(column) "(" column " IS NULL OR " column " BETWEEN 0 AND 4e18)"
#define SPAN(start, end) TIME(start) " AND " TIME(end) " AND " end " >= " start

/* NULL if it cannot be opened. */
sqlite3 *foreign_open(const char *path);
bool foreign_has_table(sqlite3 *file, const char *table);

/* Each becomes a TEMP table msprof_NAME. The list ends with zeros. */
int foreign_copy(sqlite3 *file, sqlite3 *db, const struct foreign_table *tables, struct error *err);
int foreign_drop(sqlite3 *db, const struct foreign_table *tables, struct error *err);
