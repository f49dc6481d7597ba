/* Aggregates that SQLite lacks. */
#pragma once

#include <sqlite3.h>

/* quantile(x, fraction) interpolates between neighbours. stdev(x) is a sample's: NULL for one x. */
void statistics_add_sql_functions(sqlite3 *db);
