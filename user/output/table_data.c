/* Tables for programs to read: every value exact. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "output/escape.h"
#include "output/frames.h"
#include "output/table_writer.h"

/* Appends the value if it is a number, and says whether it was. */
static bool append_number(GString *line, sqlite3_stmt *rows, int column)
{
	int type = sqlite3_column_type(rows, column);

	if (type == SQLITE_INTEGER ||
	    (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(rows, column)))) {
		g_string_append(line, (const char *)sqlite3_column_text(rows, column));
		return true;
	}
	return false;
}

static bool expands_stack(const struct table *table, int column)
{
	return table->kinds[column] == COLUMN_STACK && table->style->stacks != STACKS_AS_IDS;
}

/* The frames of "waker_stack_id" go in "waker_stack". */
static char *frames_column_name(const struct table *table, int column)
{
	const char *name = sqlite3_column_name(table->rows, column);

	return g_strndup(name, strlen(name) - strlen("_id"));
}

static GArray *frames_in(const struct table *table, int column)
{
	return frames_read(sqlite3_db_handle(table->rows),
			   sqlite3_column_value(table->rows, column));
}

static void end_csv_line(const struct table *table, GString *line)
{
	g_string_truncate(line, line->len ? line->len - 1 : 0);
	/* Readers skip an empty line. */
	fprintf(table->out, "%s\n", line->len ? line->str : "\"\"");
	g_string_truncate(line, 0);
}

static void write_csv_header(const struct table *table, GString *line)
{
	if (table->style->spaced)
		fputc('\n', table->out);
	if (table->style->title) {
		csv_write_field(table->out, table->style->title);
		fputc('\n', table->out);
	}
	for (int i = 0; i < table->columns; i++) {
		if (table->kinds[i] == COLUMN_BAR)
			continue;
		csv_append_field(line, sqlite3_column_name(table->rows, i));
		g_string_append_c(line, ',');
		if (expands_stack(table, i)) {
			g_autofree char *name = frames_column_name(table, i);

			g_string_append_printf(line, "%s,", name);
		}
	}
	end_csv_line(table, line);
}

static void append_csv_frames(GString *line, const struct table *table, int column)
{
	g_autoptr(GArray) frames = frames_in(table, column);
	g_autoptr(GString) chain = g_string_new(NULL);

	for (guint i = 0; i < frames->len; i++)
		g_string_append_printf(chain, "%s%s", i ? " < " : "",
				       g_array_index(frames, struct shown_frame, i).function);
	csv_append_field(line, chain->str);
	g_string_append_c(line, ',');
}

void table_write_csv(struct table *table)
{
	g_autoptr(GString) line = g_string_new(NULL);
	bool has_row = table_next(table);

	if (has_row || (!table->style->title && table->status == SQLITE_DONE))
		write_csv_header(table, line);
	for (; has_row; has_row = table_next(table)) {
		for (int i = 0; i < table->columns; i++) {
			if (table->kinds[i] == COLUMN_BAR)
				continue;
			if (!append_number(line, table->rows, i))
				csv_append_field(line,
						 (const char *)sqlite3_column_text(table->rows, i));
			g_string_append_c(line, ',');
			if (expands_stack(table, i))
				append_csv_frames(line, table, i);
		}
		end_csv_line(table, line);
	}
}

static void append_json_frames(GString *line, const struct table *table, int column)
{
	g_autofree char *name = frames_column_name(table, column);
	g_autoptr(GArray) frames = frames_in(table, column);

	g_string_append(line, ", ");
	json_append_string(line, name);
	g_string_append(line, ": [");
	for (guint i = 0; i < frames->len; i++) {
		g_string_append(line, i ? ", " : "");
		json_append_string(line, g_array_index(frames, struct shown_frame, i).function);
	}
	g_string_append_c(line, ']');
}

static void append_json_row(GString *line, const struct table *table)
{
	const char *separator = "";

	for (int i = 0; i < table->columns; i++) {
		if (table->kinds[i] == COLUMN_BAR)
			continue;
		g_string_append(line, separator);
		separator = ", ";
		json_append_string(line, sqlite3_column_name(table->rows, i));
		g_string_append(line, ": ");
		if (!append_number(line, table->rows, i))
			json_append_string(line, (const char *)sqlite3_column_text(table->rows, i));
		if (expands_stack(table, i))
			append_json_frames(line, table, i);
	}
}

void table_write_json(struct table *table)
{
	g_autoptr(GString) line = g_string_new(NULL);

	while (table_next(table)) {
		g_string_truncate(line, 0);
		append_json_row(line, table);
		fprintf(table->out, "%s\n  {%s}", table->count > 1 ? "," : "[", line->str);
	}
	/* Rows that an error cut short must not parse as the whole. */
	if (table->status == SQLITE_ROW || table->status == SQLITE_DONE)
		fputs(table->count ? "\n]" : "[]", table->out);
}
