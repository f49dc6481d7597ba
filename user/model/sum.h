#pragma once

#include <sqlite3.h>

/* Replaces SQL's sum(), which fails beyond 64 bits, with one that gives a real number there. */
void sql_add_wide_sum(sqlite3 *db);
