#include "analyze/cluster/rows.h"
#include "analyze/script_run.h"

#include <errno.h>

static int on_columns(void *context, sqlite3_stmt *select, struct error *err)
{
	struct rows *rows = context;
	const int count = sqlite3_column_count(select);

	if (rows->columns->len && (int)rows->columns->len != count)
		return fail(err, -EINVAL,
			    "this SELECT has other columns than the first; make them alike");
	if (rows->columns->len)
		return 0;
	for (int i = 0; i < count; i++) {
		const char *name = sqlite3_column_name(select, i);

		if (script_column(select, name) != i)
			return fail(err, -EINVAL, "two columns are called %s; rename one with AS",
				    name);
		g_ptr_array_add(rows->columns, g_strdup(name));
	}
	rows->rank_column = script_column(select, "rank");
	return 0;
}

static int on_row(void *context, sqlite3_stmt *select, G_GNUC_UNUSED struct error *err)
{
	struct rows *rows = context;

	for (int i = 0; i < (int)rows->columns->len; i++)
		g_ptr_array_add(rows->values, sqlite3_value_dup(sqlite3_column_value(select, i)));
	return 0;
}

int rows_from_script(const struct script *script, const struct script *declarer,
		     struct model *model, struct rows **out, struct error *err)
{
	struct rows *rows = *out = g_new(struct rows, 1);
	const struct script_sink sink = { on_columns, on_row, rows };
	int rc;

	*rows = (struct rows){ g_ptr_array_new_with_free_func(g_free),
			       g_ptr_array_new_with_free_func((GDestroyNotify)sqlite3_value_free),
			       -1 };
	rc = script_run(script, declarer, model, &sink, err);
	if (rc >= 0 && !rows->columns->len)
		return fail(err, -EINVAL, "%s yields nothing; end it with a SELECT",
			    script->origin);
	return rc;
}

void rows_free(struct rows *rows)
{
	if (!rows)
		return;
	g_ptr_array_unref(rows->columns);
	g_ptr_array_unref(rows->values);
	g_free(rows);
}

static int prepare_insert(const struct rows *rows, sqlite3 *db, const char *schema,
			  const char *table, sqlite3_stmt **insert, struct error *err)
{
	g_autoptr(GString) places = g_string_new("?");
	sqlite3_str *columns = sqlite3_str_new(db);
	int rc;

	for (guint i = 0; i < rows->columns->len; i++) {
		sqlite3_str_appendf(columns, "%s\"%w\"%s", i ? ", " : "", rows->columns->pdata[i],
				    (int)i == rows->rank_column ? " INTEGER" : "");
		g_string_append(places, i ? ", ?" : "");
	}
	rc = sql_run_format(db, err, "CREATE TABLE IF NOT EXISTS %s.\"%w\" (%z)", schema, table,
			    sqlite3_str_finish(columns));
	if (rc < 0)
		return rc;
	return sql_prepare_format(db, insert, err, "INSERT INTO %s.\"%w\" VALUES (%s)", schema,
				  table, places->str);
}

int rows_store(const struct rows *rows, sqlite3 *db, const char *schema, const char *table,
	       rank_mapper *map, void *context, struct error *err)
{
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = prepare_insert(rows, db, schema, table, &insert, err);

	for (guint at = 0; rc >= 0 && at < rows->values->len; at += rows->columns->len) {
		sqlite3_value **row = (sqlite3_value **)rows->values->pdata + at;
		int64_t rank = map ? sqlite3_value_int64(row[rows->rank_column]) : 0;

		if (map && !map(context, &rank))
			continue;
		for (int i = 0; i < (int)rows->columns->len; i++)
			sqlite3_bind_value(insert, i + 1, row[i]);
		if (map)
			sqlite3_bind_int64(insert, rows->rank_column + 1, rank);
		rc = sql_step(insert, err);
	}
	return rc;
}
