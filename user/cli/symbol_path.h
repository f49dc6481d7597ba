/* Names a recording's locations again, with debug files that were not at hand when it was made. */
#pragma once

#include <sqlite3.h>

#include "base/error.h"

/*
 * Rewrites the model's `symbol` rows for each module that has a file of the same build ID in
 * `symbol_path`, which is a `const char *` of colon-separated directories.
 */
int symbols_revise(sqlite3 *db, const void *symbol_path, struct error *err);
