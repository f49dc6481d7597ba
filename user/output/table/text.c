/* Tables for people to read. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/format.h"
#include "output/frames.h"
#include "output/table/table.h"
#include "output/terminal.h"

#define INDENT "   "

enum {
	MEASURED_ROWS = 1000, /* the rows that decide the columns' widths */
	GAP = 2,
	BAR_WIDTH = 10,
	NARROW_TEXT = 14,
	WIDE_FUNCTION = 72,
};

struct text_column {
	char *title;
	int width; /* 0 leaves the column out */
	bool numeric;
	bool spare; /* it says little, so it is dropped first, with no remark */
};

struct text_table {
	struct table *table;
	struct terminal terminal;
	struct text_column *columns;
	bool dropped_columns;
};

/* A copy of the current row: an array of sqlite3_value. */
static GPtrArray *copy_row(const struct table *table)
{
	GPtrArray *row = g_ptr_array_new_with_free_func((GDestroyNotify)sqlite3_value_free);

	for (int i = 0; i < table->columns; i++)
		g_ptr_array_add(row, sqlite3_value_dup(table->row[i]));
	return row;
}

static sqlite3_value *const *row_at(const GPtrArray *rows, guint index)
{
	return (sqlite3_value *const *)((const GPtrArray *)rows->pdata[index])->pdata;
}

static char *draw_bar(double percent)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" };
	long length = lround(CLAMP(percent, 0, 100) / 100 * BAR_WIDTH * 8);
	GString *bar = g_string_new(NULL);

	for (; length >= 8; length -= 8)
		g_string_append(bar, "█");
	g_string_append(bar, eighths[length]);
	return g_string_free(bar, FALSE);
}

static char *cell_text(const struct table *table, sqlite3_value *const *row, int column)
{
	sqlite3_value *value = row[column];
	g_autofree char *text = NULL;

	if (sqlite3_value_type(value) == SQLITE_BLOB)
		return column_hex(value);
	if (table->document->verbatim) {
		const char *raw = (const char *)sqlite3_value_text(value);

		return text_printable(raw ? raw : "NULL");
	}
	if (table->kinds[column] == COLUMN_BAR)
		return draw_bar(sqlite3_value_double(value));
	text = table_cell(table, row, column);
	return table->kinds[column] == COLUMN_FUNCTION ? format_function(text, WIDE_FUNCTION)
						       : text_printable(text);
}

static bool is_cell(const struct table *table, int column)
{
	if (table->kinds[column] == COLUMN_STACK)
		return table->section->stacks == STACKS_AS_IDS;
	return table_shows(table, column) || table->kinds[column] == COLUMN_BAR;
}

static bool is_time(enum column_kind kind)
{
	return kind == COLUMN_DURATION || kind == COLUMN_INSTANT;
}

static bool is_spare(const struct table *table, const GPtrArray *rows, int index)
{
	const char *const context[] = { "pid", "file", "cycle", NULL };
	sqlite3_value *first = row_at(rows, 0)[index];
	bool spare =
		g_strv_contains(context, table_column_name(table, index)) &&
		sqlite3_value_type(first) != SQLITE_BLOB; /* reading it as text makes it text */

	for (guint i = 1; spare && i < rows->len; i++)
		spare = !g_strcmp0((const char *)sqlite3_value_text(first),
				   (const char *)sqlite3_value_text(row_at(rows, i)[index]));
	return spare || table->kinds[index] == COLUMN_ADDRESS;
}

/* An empty column is left out. One of times stays, to show that they were not measured. */
static void measure_column(struct text_table *text, const GPtrArray *rows, int index)
{
	const struct table *table = text->table;
	struct text_column *column = &text->columns[index];
	bool wanted = table->document->verbatim || is_time(table->kinds[index]) ||
		      rows->len == MEASURED_ROWS;

	column->numeric = table->kinds[index] != COLUMN_BAR;
	column->spare = is_spare(table, rows, index);
	column->width = MAX(format_width(column->title), 1);
	for (guint i = 0; i < rows->len && is_cell(table, index); i++) {
		sqlite3_value *const *row = row_at(rows, i);
		int type = sqlite3_value_type(row[index]);
		g_autofree char *cell = cell_text(table, row, index);

		wanted |= type != SQLITE_NULL && *cell;
		column->numeric &= type != SQLITE_TEXT && type != SQLITE_BLOB;
		column->width = MAX(column->width, format_width(cell));
	}
	if (!wanted || !is_cell(table, index))
		column->width = 0;
}

static int total_width(const struct text_table *text, int longest_text)
{
	int total = 0;

	for (int i = 0; i < text->table->columns; i++) {
		const struct text_column *column = &text->columns[i];

		if (column->width)
			total += GAP + (column->numeric ? column->width
							: MIN(column->width, longest_text));
	}
	return total;
}

/* Drops spare columns, then bars, then the last columns, and narrows the widest text. */
static void fit_columns(struct text_table *text)
{
	const struct table *table = text->table;
	int room = text->terminal.width;
	int longest_text = room;

	for (int i = table->columns - 1; i >= 0; i--)
		if (text->columns[i].spare && total_width(text, room) > room)
			text->columns[i].width = 0;
	for (int i = 0; i < table->columns; i++)
		if (table->kinds[i] == COLUMN_BAR && total_width(text, 2 * NARROW_TEXT) > room)
			text->columns[i].width = 0;
	for (int i = table->columns - 1; i > 0 && total_width(text, NARROW_TEXT) > room; i--) {
		text->dropped_columns |= text->columns[i].width > 0;
		text->columns[i].width = 0;
	}
	while (total_width(text, longest_text) > room && longest_text > NARROW_TEXT)
		longest_text--;
	for (int i = 0; i < table->columns; i++)
		if (!text->columns[i].numeric)
			text->columns[i].width = MIN(text->columns[i].width, longest_text);
}

/* `pending` holds blanks not yet written, so that no line ends in them. */
static void write_cell(const struct text_table *text, int index, const char *cell, enum tone tone,
		       int *pending)
{
	const struct text_column *column = &text->columns[index];
	bool may_cut = text->terminal.width && !column->numeric && !text->table->document->verbatim;
	int width = may_cut ? column->width : G_MAXINT;
	g_autofree char *fitted = text->table->kinds[index] == COLUMN_FUNCTION
					  ? format_function(cell, width)
					  : format_fitted(cell, width);
	int slack = MAX(column->width - format_width(fitted), 0);

	*pending += GAP + (column->numeric ? slack : 0);
	if (*fitted) {
		fprintf(text->terminal.out, "%*s", *pending, "");
		terminal_write(&text->terminal, tone, fitted);
		*pending = 0;
	}
	*pending += column->numeric ? 0 : slack;
}

static void write_stacks(const struct text_table *text, sqlite3_value *const *row)
{
	const struct table *table = text->table;

	for (int i = 0; i < table->columns; i++) {
		if (table->kinds[i] == COLUMN_STACK && !is_cell(table, i)) {
			g_autoptr(GArray) frames = frames_read(table->document->db, row[i]);
			g_autofree char *label =
				g_strndup(table_column_name(table, i),
					  strlen(table_column_name(table, i)) - strlen("stack_id"));
			g_autofree char *words =
				g_strconcat(g_strdelimit(label, "_", ' '), "in", NULL);

			frames_write(&text->terminal, words, frames,
				     table->section->stacks == STACKS_FULL ||
					     table->document->full_stacks);
		}
	}
}

static void write_cells(const struct text_table *text, sqlite3_value *const *row)
{
	int pending = 0;

	for (int i = 0; i < text->table->columns; i++) {
		enum tone tone = text->table->kinds[i] == COLUMN_BAR ? TONE_ACCENT : TONE_PLAIN;
		g_autofree char *cell = NULL;

		if (!text->columns[i].width)
			continue;
		cell = row ? cell_text(text->table, row, i) : g_strdup(text->columns[i].title);
		write_cell(text, i, cell, row ? tone : TONE_FAINT, &pending);
	}
	fputc('\n', text->terminal.out);
}

static void write_fields(const struct text_table *text, sqlite3_value *const *row)
{
	int widest = 0;

	for (int i = 0; i < text->table->columns; i++)
		if (text->columns[i].width)
			widest = MAX(widest, format_width(text->columns[i].title));
	for (int i = 0; i < text->table->columns; i++) {
		g_autofree char *cell = cell_text(text->table, row, i);
		g_autofree char *title =
			g_strdup_printf("  %-*s  ", widest, text->columns[i].title);

		if (!text->columns[i].width)
			continue;
		terminal_write(&text->terminal, TONE_FAINT, title);
		terminal_write_wrapped(&text->terminal, TONE_PLAIN, widest + 2 * GAP, cell);
	}
}

static void write_after(const struct text_table *text, const char *prefix, enum tone tone,
			const char *words)
{
	fputs(prefix, text->terminal.out);
	terminal_write_wrapped(&text->terminal, tone, format_width(prefix), words);
}

static void write_sentence(const struct text_table *text, sqlite3_value *const *row)
{
	static const char *const tones[] = {
		[TONE_PLAIN] = "",	  [TONE_STRONG] = "strong",   [TONE_FAINT] = "faint",
		[TONE_ACCENT] = "accent", [TONE_WARNING] = "warning", [TONE_ALARM] = "alarm",
	};
	const char *bullet = text->table->section->title ? "  • "
			     : text->table->parent	 ? INDENT
							 : "";
	enum tone tone = TONE_PLAIN;

	for (size_t i = 0; i < G_N_ELEMENTS(tones); i++)
		if (!strcmp(tones[i], table_text(text->table, row, "tone")))
			tone = (enum tone)i;
	write_after(text, bullet, tone, table_text(text->table, row, "text"));
	if (text->table->section->name)
		table_write_sections(text->table->output, text->table, row);
}

static void write_finding(const struct text_table *text, sqlite3_value *const *row)
{
	const struct table *table = text->table;
	const char *advice = table_text(table, row, "advice");
	g_autofree char *what_to_do = g_strconcat("What to do: ", advice, NULL);
	g_autofree char *cost = table_named_cell(table, row, "cost_ns");
	const bool has_cost = !g_str_equal(cost, "0");
	g_autofree char *heading =
		g_strdup_printf("%s. %s%s%s  [%s]", table_text(table, row, "position"),
				table_text(table, row, "title"), has_cost ? ": about " : "",
				has_cost ? cost : "", table_text(table, row, "rule"));

	table_separate(table);
	terminal_write_wrapped(&text->terminal, TONE_STRONG, 0, heading);
	write_after(text, INDENT, TONE_PLAIN, table_text(table, row, "summary"));
	table_write_sections(table->output, table, row);
	if (*advice)
		write_after(text, INDENT, TONE_ACCENT, what_to_do);
}

static void write_row(const struct text_table *text, sqlite3_value *const *row)
{
	if (text->table->section->layout == LAYOUT_LINES)
		write_sentence(text, row);
	else if (text->table->section->layout == LAYOUT_FIELDS)
		write_fields(text, row);
	else if (text->table->section->layout == LAYOUT_FINDINGS)
		write_finding(text, row);
	else
		write_cells(text, row);
	write_stacks(text, row);
}

static void write_heading(const struct text_table *text)
{
	const struct section *section = text->table->section;
	g_autofree char *title = text_printable(section->title ?: "");
	int column = *title ? format_width(title) + GAP : 0;

	table_separate(text->table);
	terminal_write(&text->terminal, TONE_STRONG, title);
	if (section->note) {
		fputs(*title ? "  " : "", text->terminal.out);
		terminal_write_wrapped(&text->terminal, TONE_FAINT, column, section->note);
	} else if (*title) {
		fputc('\n', text->terminal.out);
	}
	if (section->layout == LAYOUT_TABLE)
		write_cells(text, NULL);
}

static void write_omissions(const struct text_table *text)
{
	struct table *table = text->table;

	if (table->is_cut && !table->section->cut_quietly) {
		g_autofree char *count = format_count(table_count_rest(table));
		g_autofree char *remark =
			g_strdup_printf("… and %s more; %s", count, table->document->more);

		write_after(text, "  ", TONE_FAINT, remark);
	}
	if (text->dropped_columns)
		write_after(text, "  ", TONE_FAINT,
			    "(a wider terminal, or a pipe, shows more columns)");
}

static void lay_out(struct text_table *text, const GPtrArray *rows)
{
	const struct table *table = text->table;

	for (int i = 0; i < table->columns; i++) {
		const char *name = table->kinds[i] == COLUMN_BAR ? "" : table_column_name(table, i);
		g_autofree char *title =
			table->document->verbatim ? g_strdup(name) : column_title(name);

		text->columns[i].title = text_printable(title);
		measure_column(text, rows, i);
	}
	if (text->terminal.width && table->section->layout == LAYOUT_TABLE &&
	    !table->document->verbatim)
		fit_columns(text);
}

void table_write_text(struct table *table)
{
	g_autoptr(GPtrArray) rows =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct text_table text = { .table = table, .terminal = terminal_of(table->out) };

	while (rows->len < MEASURED_ROWS && table_next(table))
		g_ptr_array_add(rows, copy_row(table));
	if (!rows->len)
		return;
	text.columns = g_new0(struct text_column, table->columns);
	lay_out(&text, rows);
	if (table->section->layout != LAYOUT_FINDINGS)
		write_heading(&text);
	for (guint i = 0; i < rows->len; i++)
		write_row(&text, row_at(rows, i));
	while (table_next(table))
		write_row(&text, table->row);
	write_omissions(&text);
	for (int i = 0; i < table->columns; i++)
		g_free(text.columns[i].title);
	g_free(text.columns);
}
