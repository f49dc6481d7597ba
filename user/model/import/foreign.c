#include "model/import/foreign.h"

#include <string.h>

sqlite3 *foreign_open(const char *path)
{
	sqlite3 *file;

	if (sql_open(path, SQLITE_OPEN_READONLY, &file) != SQLITE_OK)
		g_clear_pointer(&file, sqlite3_close_v2);
	else
		sqlite3_db_config(file, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	return file;
}

bool foreign_has_table(sqlite3 *file, const char *table)
{
	return sqlite3_table_column_metadata(file, "main", table, NULL, NULL, NULL, NULL, NULL,
					     NULL) == SQLITE_OK;
}

/* Columns that this version of msprof lacks are NULL. */
static char *present_columns(sqlite3 *file, const struct foreign_table *source, GString *places)
{
	g_auto(GStrv) columns = g_strsplit(source->columns, ", ", -1);

	for (char **column = columns; *column; column++) {
		g_string_append(places, column == columns ? "?" : ", ?");
		if (sqlite3_table_column_metadata(file, "main", source->table, *column, NULL, NULL,
						  NULL, NULL, NULL) != SQLITE_OK) {
			g_free(*column);
			*column = g_strdup("NULL");
		}
	}
	return g_strjoinv(", ", columns);
}

/* A number may have been stored as text or as a real. A name may look like a number. */
static char *typed_columns(const struct foreign_table *source)
{
	g_auto(GStrv) columns = g_strsplit(source->columns, ", ", -1);
	GString *list = g_string_new(NULL);

	for (char **column = columns; *column; column++) {
		const bool is_name = !strcmp(*column, "value") ||
				     g_str_has_prefix(*column, "host") ||
				     !strcmp(*column, "group_name");

		g_string_append_printf(list, "%s%s %s", list->len ? ", " : "", *column,
				       is_name ? "TEXT" : "NUMERIC");
	}
	return g_string_free(list, FALSE);
}

static int drop_unsound_rows(sqlite3 *db, const struct foreign_table *source, struct error *err)
{
	return sql_run_format(
		db, err,
		"DELETE FROM msprof_%s WHERE (%s) IS NOT TRUE;"
		"INSERT INTO loss SELECT 'msprof rows that make no sense in %s', changes(),"
		" 'rows with a time, id or figure that is missing, negative or out of range, or that"
		" end before they start, are left out' WHERE changes()",
		source->table, source->sound, source->table);
}

static int copy_source(sqlite3 *file, sqlite3 *db, const struct foreign_table *source,
		       struct error *err)
{
	g_autoptr(GString) places = g_string_new("");
	g_autofree char *columns = present_columns(file, source, places);
	g_autofree char *typed = typed_columns(source);
	g_autoptr(sqlite3_stmt) select = NULL;
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_run_format(db, err, "CREATE TEMP TABLE msprof_%s (%s)", source->table, typed);

	if (rc < 0 || !foreign_has_table(file, source->table))
		return rc;
	rc = sql_prepare_format(file, &select, err, "SELECT %s FROM %s", columns, source->table);
	if (rc >= 0)
		rc = sql_prepare_format(db, &insert, err, "INSERT INTO msprof_%s VALUES (%s)",
					source->table, places->str);
	while (rc >= 0 && (rc = sql_step(select, err)) > 0) {
		for (int i = 0; i < sqlite3_column_count(select); i++)
			sqlite3_bind_value(insert, i + 1, sqlite3_column_value(select, i));
		rc = sql_step(insert, err);
	}
	return rc < 0 ? rc : drop_unsound_rows(db, source, err);
}

int foreign_copy(sqlite3 *file, sqlite3 *db, const struct foreign_table *tables, struct error *err)
{
	int rc = 0;

	for (; rc >= 0 && tables->table; tables++)
		rc = copy_source(file, db, tables, err);
	return rc;
}

int foreign_drop(sqlite3 *db, const struct foreign_table *tables, struct error *err)
{
	int rc = 0;

	for (; rc >= 0 && tables->table; tables++)
		rc = sql_run_format(db, err, "DROP TABLE msprof_%s", tables->table);
	return rc;
}
