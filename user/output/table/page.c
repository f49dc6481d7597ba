/* Sections as JSON for a page's script: each cell is its text, and the number that it sorts by. */
#include <string.h>

#include "output/format.h"
#include "output/frames.h"
#include "output/table/table.h"

enum {
	/* A table has all its rows until its document has taken this much, and then the first few.
	 */
	VIEW_BYTES = 400000,
	PAGE_BYTES = 12000000,
	LEAST_ROWS = 100,
	CELL_OVERHEAD_BYTES = 16,
	FRAMES_SHOWN = 8,
	FUNCTION_WIDTH = 60,
	TEXT_WIDTH = 2000
};

static void write_text(struct json *json, const char *key, const char *text)
{
	g_autofree char *fitted = format_printable(text, TEXT_WIDTH);

	json_string(json, key, fitted);
}

/* From the program's own code outwards. */
static char *stack_text(sqlite3 *db, sqlite3_value *stack_id)
{
	g_autoptr(GArray) frames = frames_read(db, stack_id);
	GString *text = g_string_new(NULL);
	guint first = 0;

	for (guint i = 0; i < frames->len; i++)
		if (g_array_index(frames, struct shown_frame, i).is_caller && !first)
			first = i;
	for (guint i = first; i < MIN(frames->len, first + FRAMES_SHOWN); i++) {
		g_autofree char *name = format_function(
			g_array_index(frames, struct shown_frame, i).function, FUNCTION_WIDTH);

		g_string_append_printf(text, "%s%s", i > first ? " ← " : "", name);
	}
	return g_string_free(text, FALSE);
}

static bool is_change(const struct table *table, int column)
{
	const char *name = table_column_name(table, column);

	return g_str_has_prefix(name, "change_") || strstr(name, "_change_");
}

/* Text alone, or for a number its text and its value. */
static void write_cell(const struct table *table, struct json *json, int column)
{
	sqlite3_value *value = table->row[column];
	const bool is_stack = table->kinds[column] == COLUMN_STACK;
	g_autofree char *text = is_stack ? stack_text(table->document->db, value)
					 : table_cell(table, table->row, column);

	table->output->page_bytes += MIN(strlen(text), TEXT_WIDTH) + CELL_OVERHEAD_BYTES;
	if (is_stack || !table_is_number(value)) {
		write_text(json, NULL, text);
		return;
	}
	json_array(json, NULL);
	write_text(json, NULL, text);
	json_double(json, NULL, sqlite3_value_double(value));
	json_end(json);
}

/* A title leaves out the unit, so that change_ns and change_pct would have the same. */
static char *distinct_title(const struct table *table, int column)
{
	g_autofree char *title = column_title(table_column_name(table, column));
	const enum column_kind kind = table->kinds[column];

	for (int i = 0; i < table->columns; i++) {
		g_autofree char *other = column_title(table_column_name(table, i));

		if (i == column || !table_shows(table, i) || strcmp(title, other) != 0)
			continue;
		if (kind == COLUMN_PERCENT)
			return g_strconcat(title, " %", NULL);
		if (kind == COLUMN_DURATION && table->kinds[i] != COLUMN_PERCENT)
			return g_strconcat(title, " time", NULL);
	}
	return g_steal_pointer(&title);
}

static void write_heading(const struct table *table, struct json *json)
{
	const struct section *section = table->section;

	json_string(json, "view", table->document->name);
	json_bool(json, "first", section == table->document->sections->pdata[0]);
	json_string(json, "layout", table_layout_names[section->layout]);
	write_text(json, "title", section->title);
	write_text(json, "note", section->note);
	json_array(json, "columns");
	for (int i = 0; i < table->columns; i++) {
		g_autofree char *title = distinct_title(table, i);

		if (!table_shows(table, i))
			continue;
		json_object(json, NULL);
		write_text(json, "title", title);
		json_bool(json, "signed", is_change(table, i));
		json_end(json);
	}
	json_end(json);
}

/* A row's tone, if it has one, follows its cells. */
static void write_row(const struct table *table, struct json *json)
{
	const char *tone = table_text(table, table->row, "tone");

	json_array(json, NULL);
	for (int i = 0; i < table->columns; i++)
		if (table_shows(table, i))
			write_cell(table, json, i);
	if (*tone)
		write_text(json, NULL, tone);
	json_end(json);
}

void table_write_cells(struct table *table, struct json *json)
{
	const size_t budget = table->output->format == TABLE_PAGE ? VIEW_BYTES : PAGE_BYTES;

	json_object(json, NULL);
	write_heading(table, json);
	json_array(json, "rows");
	do {
		write_row(table, json);
		if (table->output->page_bytes > budget)
			table->max_rows = MAX(table->count, LEAST_ROWS);
	} while (table_next(table));
	json_end(json);
	json_int(json, "leftOut", table_count_rest(table));
	json_end(json);
}

void table_write_page(struct table *table)
{
	if (!table_next(table))
		return;
	json_break_line(table->output->json);
	table_write_cells(table, table->output->json);
}
