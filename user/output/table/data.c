/* CSV and JSON, for programs to read: every value is exact. */
#include <math.h>
#include <string.h>

#include "output/escape.h"
#include "output/frames.h"
#include "output/table/table.h"

static const char *text_in(const struct table *table, int column)
{
	return (const char *)sqlite3_value_text(table->row[column]);
}

static bool is_finite_number(const struct table *table, int column)
{
	return table_is_number(table->row[column]) &&
	       isfinite(sqlite3_value_double(table->row[column]));
}

static bool expands_stack(const struct table *table, int column)
{
	return table->kinds[column] == COLUMN_STACK && table->section->stacks != STACKS_AS_IDS;
}

/* The frames of "waker_stack_id" go in "waker_stack". */
static char *frames_column_name(const struct table *table, int column)
{
	const char *name = table_column_name(table, column);

	return g_strndup(name, strlen(name) - strlen("_id"));
}

static char *csv_frames(const struct table *table, int column)
{
	g_autoptr(GArray) frames = frames_read(table->document->db, table->row[column]);
	GString *chain = g_string_new(NULL);

	for (guint i = 0; i < frames->len; i++)
		g_string_append_printf(chain, "%s%s", i ? " < " : "",
				       g_array_index(frames, struct shown_frame, i).function);
	return g_string_free(chain, FALSE);
}

static void write_csv_line(const struct table *table, GString *line, bool is_header)
{
	g_string_truncate(line, 0);
	for (int i = 0; i < table->columns; i++) {
		g_autofree char *hex = is_header ? NULL : column_hex(table->row[i]);

		if (table->kinds[i] == COLUMN_BAR)
			continue;
		if (hex)
			g_string_append(line, hex);
		else if (!is_header && is_finite_number(table, i))
			g_string_append(line, text_in(table, i));
		else
			csv_append_field(line, is_header ? table_column_name(table, i)
							 : text_in(table, i));
		g_string_append_c(line, ',');
		if (expands_stack(table, i)) {
			g_autofree char *text =
				is_header ? frames_column_name(table, i) : csv_frames(table, i);

			csv_append_field(line, text);
			g_string_append_c(line, ',');
		}
	}
	g_string_truncate(line, line->len ? line->len - 1 : 0);
	/* Readers skip an empty line, so a lone empty field is quoted. */
	fprintf(table->out, "%s\n", line->len ? line->str : "\"\"");
}

/* A table that is alone has no title, and has its header even with no rows. */
void table_write_csv(struct table *table)
{
	const struct document *document = table->document;
	g_autoptr(GString) line = g_string_new(NULL);
	bool has_row = table_next(table);

	if (table->output->rc < 0 || (!has_row && !document->only && !document->keeps_empty))
		return;
	table_separate(table);
	if (!document->only) {
		csv_append_field(line, table->section->title ?: table->section->name);
		fprintf(table->out, "%s\n", line->str);
	}
	write_csv_line(table, line, true);
	for (; has_row; has_row = table_next(table))
		write_csv_line(table, line, false);
}

static void write_json_frames(const struct table *table, int column)
{
	g_autofree char *name = frames_column_name(table, column);
	g_autoptr(GArray) frames = frames_read(table->document->db, table->row[column]);
	struct json *json = table->output->json;

	json_array(json, name);
	for (guint i = 0; i < frames->len; i++)
		json_string(json, NULL, g_array_index(frames, struct shown_frame, i).function);
	json_end(json);
}

static void write_json_value(const struct table *table, int column)
{
	const char *const *booleans = (const char *const *)table->section->booleans;
	const char *name = table_column_name(table, column);
	g_autofree char *hex = column_hex(table->row[column]);
	struct json *json = table->output->json;

	if (booleans && g_strv_contains(booleans, name))
		json_bool(json, name, sqlite3_value_int(table->row[column]));
	else if (is_finite_number(table, column))
		json_literal(json, name, text_in(table, column));
	else
		json_string(json, name, hex ?: text_in(table, column));
	if (expands_stack(table, column))
		write_json_frames(table, column);
}

/* After a failure nothing is closed, so that part of the rows cannot be taken for all. */
void table_write_json(struct table *table)
{
	struct table_output *output = table->output;

	if (table->section->name && !table->parent)
		json_break_line(output->json);
	json_array(output->json, table->section->name);
	while (table_next(table)) {
		json_break_line(output->json);
		json_object(output->json, NULL);
		for (int i = 0; i < table->columns; i++)
			if (table->kinds[i] != COLUMN_BAR)
				write_json_value(table, i);
		table_write_sections(output, table, table->row);
		if (output->rc == 0)
			json_end(output->json);
	}
	if (output->rc == 0)
		json_end(output->json);
}
