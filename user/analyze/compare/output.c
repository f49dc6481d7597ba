#include "analyze/compare/output.h"

#include "analyze/compare/flame.h"
#include "base/embedded.h"
#include "base/output_file.h"
#include "output/document.h"
#include "output/escape.h"
#include "output/table.h"
#include "output/terminal.h"
#include "output/workbook.h"

#define TERMINAL_ROWS 15
#define PAGE_ROWS 100

#define FIGURES "base_ns, new_ns, change_ns, change_pct"
#define VERDICT                                                                    \
	"CASE WHEN regression THEN 'regression' WHEN NOT significant THEN 'noise'" \
	" WHEN change_ns > 0 THEN 'longer' ELSE 'shorter' END AS verdict"
#define DETAILS FIGURES ", base_count, new_count, noise_ns, " VERDICT
#define TONE "iif(significant, iif(change_ns > 0, 'worse', 'better'), 'muted') AS tone"
#define MEMORY "SELECT * FROM memory_change"

#define SECTION(title, name)                                                             \
	{                                                                                \
		title, "SELECT name, " DETAILS " FROM change WHERE section = '" name "'" \
	}

static const struct sheet sheets[] = {
	{ "Changes", "SELECT section, name, " DETAILS " FROM change" },
	{ "Overall", "SELECT name, " DETAILS " FROM overall" },
	{ "Memory", MEMORY },
	SECTION("Functions", "functions"),
	SECTION("Waits", "waits"),
	SECTION("Locks", "locks"),
	SECTION("Syscalls", "syscalls"),
	SECTION("Probed calls", "calls"),
	SECTION("Marks", "marks"),
	SECTION("Operators", "operators"),
	SECTION("Kernels", "kernels"),
	SECTION("Communication", "communication"),
	SECTION("Runtime calls", "runtime"),
	{ 0 },
};
#define FIRST_DETAIL_SHEET 2

struct pair {
	struct model *current, *base;
};

static int print_table(sqlite3 *db, const char *title, const char *sql, FILE *out,
		       struct error *err)
{
	const struct table_style style = { .title = title,
					   .spaced = true,
					   .max_rows = TERMINAL_ROWS,
					   .more = "compare.html has them" };

	return table_write_sql(db, sql, &style, out, err) < 0 ? -1 : 0;
}

static char *conclusion(sqlite3 *db)
{
	return sql_text(db, embedded_find("analyze/compare/conclusion.sql")->text);
}

/* NULL if nothing was lost. */
static char *losses_of(sqlite3 *db, const char *side)
{
	g_autofree char *losses =
		sql_text(db, "SELECT group_concat(what || ': ' || count, ', ') FROM losses");

	return losses ? g_strdup_printf("The %s is incomplete (%s).", side, losses) : NULL;
}

int compare_print(sqlite3 *current, sqlite3 *base, FILE *out, struct error *err)
{
	const struct terminal terminal = terminal_of(out);
	g_autofree char *text = conclusion(current);
	g_autofree char *base_losses = losses_of(base, "baseline");
	g_autofree char *new_losses = losses_of(current, "new run");
	int rc;

	terminal_write_wrapped(&terminal, TONE_STRONG, 0, text);
	if (base_losses)
		terminal_write_wrapped(&terminal, TONE_WARNING, 0, base_losses);
	if (new_losses)
		terminal_write_wrapped(&terminal, TONE_WARNING, 0, new_losses);
	rc = print_table(current, "Overall", "SELECT name, " FIGURES ", " VERDICT " FROM overall",
			 out, err);
	if (rc >= 0)
		rc = print_table(current, "Changes beyond the noise",
				 "SELECT section, short_name(name) AS name, " FIGURES ", " VERDICT
				 " FROM change WHERE significant",
				 out, err);
	if (rc >= 0)
		rc = print_table(current, "Memory",
				 MEMORY " WHERE abs(coalesce(change_pct, 100)) >= 10", out, err);
	fputc('\n', out);
	return rc;
}

/* SQLite has no booleans, so these rows are written here. */
static int write_json_changes(sqlite3 *db, const char *table, FILE *out, struct error *err)
{
	enum {
		FIRST_NUMBER = 2,
		FIRST_BOOLEAN = 7
	};
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_format(db, &rows, err,
				    "SELECT section, name, base_ns, new_ns, base_count, new_count,"
				    " noise_ns, significant, regression FROM \"%w\"",
				    table);

	fputc('[', out);
	for (int count = 0; rc >= 0 && (rc = sql_step(rows, err)) > 0; count++) {
		fputs(count ? ",\n{" : "\n{", out);
		for (int i = 0; i < sqlite3_column_count(rows); i++) {
			fprintf(out, "%s\"%s\": ", i ? ", " : "", sqlite3_column_name(rows, i));
			if (i < FIRST_NUMBER)
				json_write_string(out, sql_column_text(rows, i));
			else if (i < FIRST_BOOLEAN)
				fputs(sql_column_text(rows, i), out);
			else
				fputs(sqlite3_column_int(rows, i) ? "true" : "false", out);
		}
		fputc('}', out);
	}
	fputc(']', out);
	return rc;
}

static int write_json(FILE *out, void *db, struct error *err)
{
	const struct table_style json = { .format = TABLE_JSON };

	fputs("{\"overall\": ", out);
	if (write_json_changes(db, "overall", out, err) < 0)
		return -1;
	fputs(",\n\"changes\": ", out);
	if (write_json_changes(db, "change", out, err) < 0)
		return -1;
	fputs(",\n\"memory\": ", out);
	if (table_write_sql(db, MEMORY, &json, out, err) < 0)
		return -1;
	fputs("}\n", out);
	return 0;
}

static void write_html_heading(const struct pair *pair, FILE *out)
{
	g_autofree char *subtitle = g_strdup_printf("%s, against the baseline %s",
						    pair->current->input, pair->base->input);
	g_autofree char *text = conclusion(pair->current->db);
	g_autofree char *base_losses = losses_of(pair->base->db, "baseline");
	g_autofree char *new_losses = losses_of(pair->current->db, "new run");

	document_begin(out, "What changed", subtitle);
	document_element(out, "h2", "card", text);
	if (base_losses)
		document_element(out, "p", "warning", base_losses);
	if (new_losses)
		document_element(out, "p", "warning", new_losses);
}

static int write_html(FILE *out, void *context, struct error *err)
{
	const struct pair *pair = context;
	struct model *model = pair->current;
	int rc;

	write_html_heading(pair, out);
	rc = document_table(out, model->db, "Overall",
			    "SELECT name, " DETAILS ", " TONE " FROM overall", PAGE_ROWS, err);
	if (rc >= 0)
		rc = document_table(out, model->db, "Changes beyond the noise",
				    "SELECT section, name, " DETAILS ", " TONE
				    " FROM change WHERE significant",
				    PAGE_ROWS, err);
	if (rc >= 0)
		rc = compare_write_flame_graph(model, pair->base, out, err);
	for (const struct sheet *sheet = sheets + FIRST_DETAIL_SHEET; rc >= 0 && sheet->name;
	     sheet++)
		rc = document_table(out, model->db, sheet->name, sheet->sql, PAGE_ROWS, err);
	document_end(out);
	return rc;
}

int compare_write_files(struct model *current, struct model *base, const char *directory,
			struct error *err)
{
	g_autofree char *html = g_build_filename(directory, "compare.html", NULL);
	g_autofree char *json = g_build_filename(directory, "compare.json", NULL);
	g_autofree char *xlsx = g_build_filename(directory, "compare.xlsx", NULL);
	struct pair pair = { current, base };
	int rc = output_write_path(json, write_json, current->db, err);

	if (rc >= 0)
		rc = output_write_path(html, write_html, &pair, err);
	return rc < 0 ? rc : workbook_write(xlsx, current->db, sheets, err);
}
