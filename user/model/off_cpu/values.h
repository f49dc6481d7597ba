/* The columns of off_cpu, to and from SQL. */
#pragma once

#include "model/off_cpu/store.h"
#include "model/sql.h"

/* The names of the first `count`, with commas between them. For g_free. */
char *off_cpu_column_names(int count);

void off_cpu_take_value(struct off_cpu_store *store, struct off_cpu_values *values, int column,
			sqlite3_value *value);

/* Adds the rows of the table off_cpu, as narrowed. */
int off_cpu_read_rows(struct off_cpu_store *store, sqlite3 *db, struct error *err);

/* Fills off_cpu_group anew. */
int off_cpu_write_groups(struct off_cpu_store *store, sqlite3 *db, struct error *err);

/* Gives the rows what SQL has since changed in their groups. */
int off_cpu_read_groups(struct off_cpu_store *store, sqlite3 *db, struct error *err);
