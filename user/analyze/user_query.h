/* SQL that a user wrote. */
#pragma once

#include "model/model.h"

/* Prepares one statement that only reads. From then on, nothing else can run on `db`. */
int user_query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **rows, struct error *err);
