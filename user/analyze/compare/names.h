/* Makes names match across runs, whatever addresses, ids or counters they hold. */
#pragma once

#include "model/sql.h"

/* Rewrites the TEMP table `measure`. */
int names_match(sqlite3 *db, struct error *err);
