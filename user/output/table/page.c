/* Sections as JSON for a page's script: each cell is its text, and the number that it sorts by. */
#include "output/format.h"
#include "output/frames.h"
#include "output/table/table.h"

enum {
	MAX_ROWS = 100,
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

static void write_cell(const struct table *table, struct json *json, int column)
{
	sqlite3_value *value = table->row[column];
	const bool is_stack = table->kinds[column] == COLUMN_STACK;
	g_autofree char *text = is_stack ? stack_text(table->document->db, value)
					 : table_cell(table, table->row, column);

	json_array(json, NULL);
	write_text(json, NULL, text);
	if (table_is_number(value) && !is_stack)
		json_double(json, NULL, sqlite3_value_double(value));
	else
		json_string(json, NULL, NULL);
	json_end(json);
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
		g_autofree char *title = column_title(table_column_name(table, i));

		if (table_shows(table, i))
			write_text(json, NULL, title);
	}
	json_end(json);
}

void table_write_page(struct table *table)
{
	struct json *json = table->output->json;

	table->max_rows = MAX_ROWS;
	if (!table_next(table))
		return;
	json_break_line(json);
	json_object(json, NULL);
	write_heading(table, json);
	json_array(json, "rows");
	do {
		json_array(json, NULL);
		for (int i = 0; i < table->columns; i++)
			if (table_shows(table, i))
				write_cell(table, json, i);
		json_end(json);
	} while (table_next(table));
	json_end(json);
	json_bool(json, "cut", table->is_cut);
	json_end(json);
}
