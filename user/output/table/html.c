/* Sections as the cards of a page. */
#include "output/html.h"

#include <string.h>

#include "output/escape.h"
#include "output/format.h"
#include "output/table/table.h"

enum {
	FLAME_RESOLUTION = 12000, /* a frame with less than one such part is left in its caller */
	MAX_FRAMES = 50000,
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

/* output/page/document/main.js puts what it makes of the JSON in its place. */
static void begin_data(FILE *out, const char *css_class)
{
	fprintf(out, "<script type=\"application/json\" class=\"%s\">", css_class);
}

static void end_data(struct json *json)
{
	FILE *out = json->out;

	json_finish(json);
	fputs("</script>\n", out);
}

static void write_table(struct table *table)
{
	struct json json = { .out = table->out };

	if (!table->parent)
		begin_card(table);
	begin_data(table->out, "table-data");
	table_write_cells(table, &json);
	end_data(&json);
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
		fprintf(table->out,
			"<td style=\"--heat:%.2f\" data-value=\"%.0f\" title=\"%s\">%s</td>",
			sqlite3_value_double(table->row[HEAT]),
			sqlite3_value_double(table->row[VALUE]), text,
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

static int64_t width_of(const struct call_node *node)
{
	return MAX(node->total_ns, node->baseline_ns);
}

/* Each frame as [caller's index, name, time, baseline's time, kind], level by level. */
static void write_frames(struct json *json, const struct call_node *root)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	int64_t caller = 0;

	g_ptr_array_add(nodes, (void *)root);
	json_array(json, NULL);
	for (guint i = 0; i < nodes->len; i++) {
		const struct call_node *node = nodes->pdata[i];
		g_autofree char *name = format_function(node->name, FUNCTION_WIDTH);

		while (i && nodes->pdata[caller] != node->parent)
			caller++;
		json_array(json, NULL);
		json_int(json, NULL, i ? caller : -1);
		json_string(json, NULL, name);
		json_int(json, NULL, node->total_ns);
		json_int(json, NULL, node->baseline_ns);
		json_int(json, NULL, node->kind);
		json_end(json);
		for (struct call_node *child = node->first_child; child;
		     child = child->next_sibling)
			if (width_of(child) > width_of(root) / FLAME_RESOLUTION &&
			    nodes->len < MAX_FRAMES)
				g_ptr_array_add(nodes, child);
	}
	json_end(json);
}

static void write_flame_graph(const struct table *table, const struct call_node *root)
{
	struct json json = { .out = table->out };

	if (width_of(root) <= 0)
		return;
	begin_card(table);
	begin_data(table->out, "flame-data");
	write_frames(&json, root);
	end_data(&json);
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
