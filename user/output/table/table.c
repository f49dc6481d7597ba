#include "output/table/table.h"

#include <errno.h>
#include <string.h>

#include "output/progress.h"

static bool step(struct table *table)
{
	struct table_output *output = table->output;
	const int status = output->rc < 0 ? SQLITE_DONE : sqlite3_step(table->rows);

	if (status != SQLITE_ROW && status != SQLITE_DONE)
		output->rc = fail(output->err, -EIO, "the query failed: %s",
				  sqlite3_errmsg(table->document->db));
	return status == SQLITE_ROW;
}

bool table_next(struct table *table)
{
	if (table->ended)
		return false;
	table->ended = !step(table) || ferror(table->out);
	if (!table->count && (table->out == stdout || table->out == stderr))
		progress_end();
	table->is_cut = !table->ended && table->max_rows && table->count == table->max_rows;
	table->ended |= table->is_cut;
	if (table->ended)
		return false;
	table->count++;
	for (int i = 0; i < table->columns; i++)
		table->row[i] = sqlite3_column_value(table->rows, i);
	return true;
}

/* For g_free. */
static char *without_semicolon(const char *sql)
{
	const char *end = strrchr(sql, ';');

	return end ? g_strndup(sql, (gsize)(end - sql)) : g_strdup(sql);
}

/* 0 for all. */
static int64_t rows_shown(const struct table_output *output, const struct section *section)
{
	if (output->document->rows)
		return MAX(output->document->rows, 0);
	return output->format == TABLE_TEXT ? section->rows : 0;
}

static int64_t count_long_section(const struct table *table)
{
	const char *sql = table->section->sql;
	g_autofree char *count = g_strdup_printf("SELECT count(*) FROM (%.*s)",
						 (int)(g_strrstr(sql, "ORDER BY") - sql), sql);

	return sql_int(table->document->db, count, table->count + 1);
}

static int prepare_section(const struct table_output *output, const struct section *section,
			   sqlite3_stmt **rows)
{
	const int64_t shown = rows_shown(output, section);
	g_autofree char *query = NULL;

	if (!section->is_long || !shown || shown == INT64_MAX)
		return sql_prepare(output->document->db, section->sql, rows, output->err);
	query = without_semicolon(section->sql);
	return sql_prepare_format(output->document->db, rows, output->err, "%s LIMIT %lld", query,
				  (long long)shown + 1);
}

int64_t table_count_rest(struct table *table)
{
	int64_t rest = table->is_cut;

	if (table->is_cut && table->section->is_long)
		return count_long_section(table) - table->count;
	while (table->is_cut && step(table))
		rest++;
	return rest;
}

void table_write(struct table_output *output, const struct section *section, sqlite3_stmt *rows,
		 const struct table *parent)
{
	const struct document *document = output->document;
	const int columns = sqlite3_column_count(rows);
	g_autofree enum column_kind *kinds = g_new0(enum column_kind, columns);
	g_autofree sqlite3_value **row = g_new0(sqlite3_value *, columns);
	struct table table = {
		output, document, section, parent, output->out,
		rows,	columns,  kinds,   row,	   .max_rows = rows_shown(output, section)
	};

	for (int i = 0; i < columns && !document->verbatim; i++)
		kinds[i] = column_kind(sqlite3_column_name(rows, i));
	output->write(&table);
	output->rows += table.count;
	if (output->rc == 0 && ferror(output->out))
		output->rc =
			fail(output->err, -EIO, "cannot write the table: %s", g_strerror(errno));
}

static void bind_parameters(sqlite3_stmt *rows, const char *operand, const struct table *parent,
			    sqlite3_value *const *row)
{
	if (rows && operand)
		sqlite3_bind_text(rows, sqlite3_bind_parameter_index(rows, ":operand"), operand, -1,
				  SQLITE_STATIC);
	for (int i = 0; parent && i < parent->columns; i++) {
		g_autofree char *name = g_strconcat(":", table_column_name(parent, i), NULL);

		sqlite3_bind_value(rows, sqlite3_bind_parameter_index(rows, name), row[i]);
	}
}

void table_write_sections(struct table_output *output, const struct table *parent,
			  sqlite3_value *const *row)
{
	const struct document *document = output->document;

	for (guint i = 0; output->rc == 0 && document->sections && i < document->sections->len;
	     i++) {
		const struct section *section = document->sections->pdata[i];
		g_autoptr(sqlite3_stmt) rows = NULL;

		if (g_strcmp0(section->parent, parent ? parent->section->name : NULL) != 0 ||
		    (section->formats && !(section->formats & 1U << output->format)) ||
		    (!parent && document->only &&
		     g_strcmp0(section->name, document->only->name) != 0))
			continue;
		output->rc = prepare_section(output, section, &rows);
		if (output->rc < 0)
			return;
		bind_parameters(rows, document->operand, parent, row);
		table_write(output, section, rows, parent);
	}
}

void table_separate(const struct table *table)
{
	if (table->output->has_table && !table->parent)
		fputc('\n', table->out);
	table->output->has_table = true;
}

const char *table_column_name(const struct table *table, int column)
{
	return sqlite3_column_name(table->rows, column);
}

bool table_shows(const struct table *table, int column)
{
	const enum column_kind kind = table->kinds[column];

	return kind != COLUMN_BAR && kind != COLUMN_ESTIMATED && kind != COLUMN_HINT;
}

static int find_column(const struct table *table, const char *name)
{
	for (int i = 0; i < table->columns; i++)
		if (!strcmp(table_column_name(table, i), name))
			return i;
	return -1;
}

const char *table_text(const struct table *table, sqlite3_value *const *row, const char *name)
{
	const int column = find_column(table, name);

	return column < 0 ? "" : (const char *)sqlite3_value_text(row[column]) ?: "";
}

/* A column `estimated` is about all the row's durations, and X_estimated about X_ns. */
static bool is_estimate(const struct table *table, sqlite3_value *const *row, int column)
{
	if (table->kinds[column] != COLUMN_DURATION || !sqlite3_value_int64(row[column]))
		return false;
	for (int i = 0; i < table->columns; i++) {
		const char *flag = table_column_name(table, i);

		if (table->kinds[i] == COLUMN_ESTIMATED &&
		    !strncmp(flag, table_column_name(table, column),
			     strlen(flag) - strlen("estimated")))
			return sqlite3_value_int(row[i]);
	}
	return table->document->estimated;
}

char *table_cell(const struct table *table, sqlite3_value *const *row, int column)
{
	g_autofree char *text =
		column_text(table->kinds[column], row[column], table->document->origin_ns);

	return is_estimate(table, row, column) ? g_strconcat("~", text, NULL)
					       : g_steal_pointer(&text);
}

char *table_named_cell(const struct table *table, sqlite3_value *const *row, const char *name)
{
	return table_cell(table, row, find_column(table, name));
}

bool table_is_number(sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_INTEGER ||
	       sqlite3_value_type(value) == SQLITE_FLOAT;
}
