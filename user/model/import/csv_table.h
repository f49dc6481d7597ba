/* Reads some columns of a CSV file, as a program or a spreadsheet saved it. */
#pragma once

#include "model/sql.h"

/*
 * Runs `insert` for each row, with the fields of `columns`, a NULL-terminated list of headings. The
 * first must be in the file; one that is not is bound as NULL. -EINVAL if there is no such header.
 */
int csv_read(const char *path, const char *const *columns, sqlite3_stmt *insert, struct error *err);
