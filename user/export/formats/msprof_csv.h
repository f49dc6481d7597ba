/* msprof's CSV files. Each is one query, export/formats/msprof/NAME.sql. */
#pragma once

#include "model/model.h"

/* The names, such as "host_mem_usage", of those that would have rows. Free with g_strfreev(). */
int msprof_csv_names(sqlite3 *db, char ***names, struct error *err);
