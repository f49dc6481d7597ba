#include "output/table.h"

#include <errno.h>
#include <glib.h>

#include "output/progress.h"
#include "output/table_writer.h"

const char *const table_format_names[] = { "text", "csv", "json", NULL };

bool table_next(struct table *table)
{
	if (table->status != SQLITE_OK && table->status != SQLITE_ROW)
		return false;
	table->status = sqlite3_step(table->rows);
	if (!table->count && (table->out == stdout || table->out == stderr))
		progress_end();
	if (table->status != SQLITE_ROW || ferror(table->out) ||
	    (table->style->max_rows && table->count == table->style->max_rows))
		return false;
	table->count++;
	return true;
}

int64_t table_write(sqlite3_stmt *rows, const struct table_style *style, FILE *out,
		    struct error *err)
{
	struct table table = { rows, style, out, .columns = sqlite3_column_count(rows) };
	g_autofree enum column_kind *kinds = g_new0(enum column_kind, table.columns);

	for (int i = 0; i < table.columns && !style->verbatim; i++)
		kinds[i] = column_kind(sqlite3_column_name(rows, i));
	table.kinds = kinds;
	if (style->format == TABLE_CSV)
		table_write_csv(&table);
	else if (style->format == TABLE_JSON)
		table_write_json(&table);
	else
		table_write_text(&table);
	if (table.status != SQLITE_ROW && table.status != SQLITE_DONE)
		return fail(err, -EIO, "the query failed: %s",
			    sqlite3_errmsg(sqlite3_db_handle(rows)));
	if (ferror(out))
		return fail(err, -EIO, "cannot write the table: %s", g_strerror(errno));
	return table.count;
}

int64_t table_write_sql(sqlite3 *db, const char *sql, const struct table_style *style, FILE *out,
			struct error *err)
{
	sqlite3_stmt *rows;
	int64_t count;

	if (sqlite3_prepare_v2(db, sql, -1, &rows, NULL) != SQLITE_OK)
		return fail(err, -EINVAL, "the query failed: %s", sqlite3_errmsg(db));
	count = table_write(rows, style, out, err);
	sqlite3_finalize(rows);
	return count;
}
