/* Shows a store to SQL as the table off_cpu, with its index by thread and start. */
#pragma once

#include "model/off_cpu/store.h"
#include "model/sql.h"

/* The store takes the real table's rows, and its place. Close `db` or settle before freeing it. */
int off_cpu_serve(struct off_cpu_store *store, sqlite3 *db, struct error *err);

/* For a copy of a database that the store serves. */
int off_cpu_share(struct off_cpu_store *store, sqlite3 *db, struct error *err);

/* Writes the rows to a real table again. */
int off_cpu_settle(sqlite3 *db, struct error *err);
