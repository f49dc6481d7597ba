/* Sections as the cards of a page with no script. */
#include "output/html.h"

#include <string.h>

#include "output/escape.h"
#include "output/flamegraph.h"
#include "output/format.h"
#include "output/table/table.h"

enum {
	MAX_ROWS = 128,
	FUNCTION_WIDTH = 200,
	MAX_LABELLED_CELLS = 16 /* in a row of a heat map */
};

static void begin_card(const struct table *table)
{
	fputs("<section class=\"card\">\n", table->out);
	html_element(table->out, "h2", NULL, table->section->title);
	if (table->section->note)
		html_element(table->out, "p", "muted", table->section->note);
}

static const char *class_of(const struct table *table, int column)
{
	const enum column_kind kind = table->kinds[column];

	return kind != COLUMN_FUNCTION &&
			       (kind != COLUMN_PLAIN || table_is_number(table->row[column]))
		       ? "number"
		       : NULL;
}

static void write_row(const struct table *table)
{
	fputs("<tr class=\"", table->out);
	markup_write_text(table->out, table_text(table, table->row, "tone"));
	fputs("\">", table->out);
	for (int i = 0; i < table->columns; i++) {
		g_autofree char *text = table_cell(table, table->row, i);
		g_autofree char *fitted = table->kinds[i] == COLUMN_FUNCTION
						  ? format_function(text, FUNCTION_WIDTH)
						  : NULL;

		if (table_shows(table, i))
			html_element(table->out, "td", class_of(table, i), fitted ?: text);
	}
	fputs("</tr>\n", table->out);
}

static void write_table(struct table *table)
{
	table->max_rows = MAX_ROWS;
	if (!table->parent)
		begin_card(table);
	fputs("<div class=\"scroll\"><table>\n<thead><tr>", table->out);
	for (int i = 0; i < table->columns; i++) {
		g_autofree char *title = column_title(table_column_name(table, i));

		if (table_shows(table, i))
			html_element(table->out, "th", class_of(table, i), title);
	}
	fputs("</tr></thead>\n", table->out);
	do
		write_row(table);
	while (table_next(table));
	fputs("</table></div>\n", table->out);
	if (table->is_cut)
		fprintf(table->out,
			"<p class=\"muted\">%lld more rows are in the files beside this page.</p>\n",
			(long long)table_count_rest(table));
	if (!table->parent)
		fputs("</section>\n", table->out);
}

static void write_line(const struct table *table)
{
	const char *tone = table_text(table, table->row, "tone");
	const char *css_class = !strcmp(tone, "warning") || !strcmp(tone, "alarm") ? "warning"
				: !strcmp(tone, "faint")			   ? "muted"
										   : "card";

	html_element(table->out, strcmp(tone, "strong") ? "p" : "h2", css_class,
		     table_text(table, table->row, "text"));
}

static void write_finding(const struct table *table)
{
	g_autofree char *cost = table_named_cell(table, table->row, "cost_ns");
	g_autofree char *heading =
		g_strdup_printf("%s. %s", table_text(table, table->row, "position"),
				table_text(table, table->row, "title"));
	const char *advice = table_text(table, table->row, "advice");

	fputs("<section class=\"card\">\n", table->out);
	html_element(table->out, "span", "cost", cost);
	html_element(table->out, "h2", NULL, heading);
	html_element(table->out, "p", NULL, table_text(table, table->row, "summary"));
	table_write_sections(table->output, table, table->row);
	if (*advice)
		html_element(table->out, "p", "advice", advice);
	fputs("</section>\n", table->out);
}

/* The columns of a heat map's query, which gives its cells row by row. */
enum {
	ROW_LABEL,
	COLUMN_LABEL,
	VALUE,
	HEAT, /* from 0 to 1 */
	CELLS_A_ROW
};

static void write_heat_cell(const struct table *table, int cells_a_row)
{
	g_autofree char *text = table_cell(table, table->row, VALUE);

	if (!table_is_number(table->row[VALUE]))
		fputs("<td class=\"muted\">-</td>", table->out);
	else
		fprintf(table->out, "<td style=\"--heat:%.2f\" title=\"%s\">%s</td>",
			sqlite3_value_double(table->row[HEAT]), text,
			cells_a_row <= MAX_LABELLED_CELLS ? text : "");
}

static void write_label(const struct table *table, int column)
{
	html_element(table->out, "th", NULL, (const char *)sqlite3_value_text(table->row[column]));
}

/* The first row of cells gives the headings, and is then read again. */
static void write_heat_map(struct table *table)
{
	const int cells_a_row = sqlite3_value_int(table->row[CELLS_A_ROW]);

	begin_card(table);
	fputs("<div class=\"scroll\"><table class=\"heat\">\n<tr><th></th>", table->out);
	do
		write_label(table, COLUMN_LABEL);
	while (table->count < cells_a_row && table_next(table));
	sqlite3_reset(table->rows);
	for (int64_t cell = 0; table_next(table); cell++) {
		if (cell % cells_a_row == 0) {
			fputs("</tr>\n<tr>", table->out);
			write_label(table, ROW_LABEL);
		}
		write_heat_cell(table, cells_a_row);
	}
	fputs("</tr>\n</table></div>\n</section>\n", table->out);
}

static void write_flame_graph(const struct table *table, const struct call_node *root)
{
	const struct flamegraph_options options = {
		.title = table->section->note,
		.differential = true,
		.inline_in_html = true,
	};

	if (root->total_ns <= 0)
		return;
	fputs("<section class=\"card\">\n", table->out);
	html_element(table->out, "h2", NULL, table->section->title);
	flamegraph_write(table->out, root, &options);
	fputs("</section>\n", table->out);
}

void table_write_html(struct table *table)
{
	const enum table_layout layout = table->section->layout;

	if (layout == LAYOUT_FLAME) {
		write_flame_graph(table, table->document->flame_graph);
		return;
	}
	while (table_next(table)) {
		if (layout == LAYOUT_LINES)
			write_line(table);
		else if (layout == LAYOUT_FINDINGS)
			write_finding(table);
		else if (layout == LAYOUT_HEAT)
			write_heat_map(table);
		else
			write_table(table);
	}
}
