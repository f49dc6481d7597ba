#include "output/document.h"

#include <string.h>

#include "base/embedded.h"
#include "model/sql.h"
#include "output/column.h"
#include "output/escape.h"
#include "output/format.h"
#include "output/html.h"

#define MAX_CELL_WIDTH 200

void document_element(FILE *out, const char *tag, const char *css_class, const char *text)
{
	fprintf(out, css_class ? "<%s class=\"%s\">" : "<%s>", tag, css_class);
	markup_write_text(out, text);
	fprintf(out, "</%s>\n", tag);
}

void document_begin(FILE *out, const char *title, const char *subtitle)
{
	html_page_begin(out, title, embedded_find("output/document.css")->text);
	document_element(out, "h1", NULL, title);
	document_element(out, "p", "muted", subtitle);
}

void document_end(FILE *out)
{
	html_page_end(out);
}

static const char *class_of(sqlite3_stmt *rows, int column)
{
	const enum column_kind kind = column_kind(sqlite3_column_name(rows, column));
	const int type = sqlite3_column_type(rows, column);

	if (kind == COLUMN_FUNCTION)
		return NULL;
	return kind != COLUMN_PLAIN || type == SQLITE_INTEGER || type == SQLITE_FLOAT ? "number"
										      : NULL;
}

static void write_row(FILE *out, sqlite3_stmt *rows, int columns)
{
	fputs("<tr class=\"", out);
	if (columns < sqlite3_column_count(rows))
		markup_write_text(out, sql_column_text(rows, columns));
	fputs("\">", out);
	for (int i = 0; i < columns; i++) {
		const char *css_class = class_of(rows, i);
		const enum column_kind kind = column_kind(sqlite3_column_name(rows, i));
		g_autofree char *text = column_text(kind, sqlite3_column_value(rows, i), 0);
		g_autofree char *fitted =
			kind == COLUMN_FUNCTION ? format_function(text, MAX_CELL_WIDTH) : NULL;

		document_element(out, "td", css_class, fitted ? fitted : text);
	}
	fputs("</tr>\n", out);
}

static void write_headings(FILE *out, sqlite3_stmt *rows, int columns)
{
	fputs("<thead><tr>", out);
	for (int i = 0; i < columns; i++) {
		g_autofree char *title = column_title(sqlite3_column_name(rows, i));

		document_element(out, "th", class_of(rows, i), title);
	}
	fputs("</tr></thead>\n", out);
}

int document_table(FILE *out, sqlite3 *db, const char *title, const char *sql, int64_t max_rows,
		   struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(db, sql, &rows, err);
	int64_t count = 0;
	int columns;

	if (rc < 0 || (rc = sql_step(rows, err)) <= 0)
		return rc;
	columns = sqlite3_column_count(rows);
	columns -= strcmp(sqlite3_column_name(rows, columns - 1), "tone") == 0;
	if (title) {
		fputs("<section class=\"card\">\n", out);
		document_element(out, "h2", NULL, title);
	}
	fputs("<div class=\"scroll\"><table>\n", out);
	write_headings(out, rows, columns);
	for (; rc > 0; rc = sql_step(rows, err))
		if (count++ < max_rows)
			write_row(out, rows, columns);
	fputs("</table></div>\n", out);
	if (count > max_rows)
		fprintf(out,
			"<p class=\"muted\">%lld more rows are in the files beside this page.</p>\n",
			(long long)(count - max_rows));
	if (title)
		fputs("</section>\n", out);
	return rc;
}
