/* What a script yields, held in memory on its way from one database to another. */
#pragma once

#include "analyze/script_run.h"

struct rows {
	GPtrArray *columns; /* names */
	GPtrArray *values;  /* of sqlite3_value, row by row */
	int rank_column;    /* or -1 */
};

/* All of the script's SELECTs must have the same number of columns. Free *out even on failure. */
int rows_from_script(const struct script *script, const struct script *declarer,
		     struct model *model, struct rows **out, struct error *err);
void rows_free(struct rows *rows);

/* Maps a row's rank to the one to store, or refuses the row. */
typedef bool rank_mapper(void *context, int64_t *rank);

/* Appends them to schema.table, which is made if need be. `map` may be NULL. */
int rows_store(const struct rows *rows, sqlite3 *db, const char *schema, const char *table,
	       rank_mapper *map, void *context, struct error *err);
