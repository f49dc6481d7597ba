#include "analyze/cluster/output.h"

#include <errno.h>

#include "base/embedded.h"
#include "base/log.h"
#include "base/output_file.h"
#include "output/document.h"
#include "output/format.h"
#include "output/table.h"
#include "output/terminal.h"

#define MAX_WARNINGS 20
#define TERMINAL_ROWS 8
#define TERMINAL_RECIPES 3
#define PAGE_ROWS 128
#define MAX_LABELLED_COLUMNS 16

struct result {
	sqlite3 *job;
	const struct job_request *request;
	const char *table;
};

static char *select_all(const char *table)
{
	return g_strdup_printf("SELECT * FROM main.\"%s\" ORDER BY rowid", table);
}

void cluster_warn(sqlite3 *job)
{
	g_autoptr(sqlite3_stmt) problems = NULL;
	struct error err;
	int count = 0;

	if (!job || sql_prepare(job, "SELECT problem FROM problems", &problems, &err) < 0)
		return;
	while (sql_step(problems, &err) > 0)
		if (count++ < MAX_WARNINGS)
			log_warning("%s", sql_column_text(problems, 0));
	if (count > MAX_WARNINGS)
		log_warning("%d more problems are in problems.csv", count - MAX_WARNINGS);
}

int cluster_print(sqlite3 *job, const GPtrArray *recipes, FILE *out, struct error *err)
{
	const struct terminal terminal = terminal_of(out);
	g_autofree char *conclusion =
		sql_text(job, embedded_find("analyze/cluster/conclusion.sql")->text);

	terminal_write_wrapped(&terminal, TONE_STRONG, 0, conclusion);
	for (guint i = 0; i < MIN(recipes->len, TERMINAL_RECIPES); i++) {
		const struct recipe *recipe = recipes->pdata[i];
		g_autofree char *sql = select_all(recipe->name);
		const struct table_style style = { .title = recipe_title(recipe),
						   .spaced = true,
						   .max_rows = TERMINAL_ROWS,
						   .more = "the CSV file has them" };

		if (table_write_sql(job, sql, &style, out, err) < 0)
			return -1;
	}
	fputc('\n', out);
	return 0;
}

enum heat_column {
	RANK,
	LABEL,
	OWN_NS,
	HEAT,
	COLUMNS
};

static void write_heat_cell(FILE *out, sqlite3_stmt *cell)
{
	g_autofree char *time = format_duration(sqlite3_column_int64(cell, OWN_NS));

	if (sqlite3_column_type(cell, OWN_NS) == SQLITE_NULL)
		fputs("<td class=\"muted\">-</td>", out);
	else
		fprintf(out, "<td style=\"--heat:%.2f\" title=\"%s\">%s</td>",
			sqlite3_column_double(cell, HEAT), time,
			sqlite3_column_int(cell, COLUMNS) <= MAX_LABELLED_COLUMNS ? time : "");
}

/* The first row of cells gives the headings, and is then read again. */
static int write_heat_table(FILE *out, sqlite3_stmt *cells, struct error *err)
{
	int64_t count = 0;
	int rc;

	fputs("<div class=\"scroll\"><table class=\"heat\">\n<tr><th></th>", out);
	while ((rc = sql_step(cells, err)) > 0 && count++ < sqlite3_column_int(cells, COLUMNS))
		document_element(out, "th", NULL, sql_column_text(cells, LABEL));
	sqlite3_reset(cells);
	for (count = 0; rc >= 0 && (rc = sql_step(cells, err)) > 0; count++) {
		if (count % sqlite3_column_int(cells, COLUMNS) == 0)
			fprintf(out, "</tr>\n<tr><th>Rank %lld</th>",
				sqlite3_column_int64(cells, RANK));
		write_heat_cell(out, cells);
	}
	fputs("</tr>\n</table></div>\n", out);
	return rc;
}

static int write_heat_map(FILE *out, sqlite3 *job, struct error *err)
{
	const bool marked = sql_int(job, "SELECT max(marked) FROM rank_step", 0);
	g_autoptr(sqlite3_stmt) cells = NULL;
	int rc = sql_prepare_file(job, "analyze/cluster/heat.sql", &cells, err);

	fputs("<section class=\"card\">\n", out);
	document_element(out, "h2", NULL,
			 marked ? "Own time by rank and step"
				: "Own time by rank and tenth of the run");
	document_element(
		out, "p", "muted",
		"The time outside communication, estimated. The darker a cell, the longer the"
		" other ranks wait for this one.");
	if (rc >= 0)
		rc = write_heat_table(out, cells, err);
	fputs("</section>\n", out);
	return rc;
}

static int write_html(FILE *out, void *context, struct error *err)
{
	const struct result *result = context;
	const GPtrArray *recipes = result->request->recipes;
	sqlite3 *job = result->job;
	g_autofree char *conclusion =
		sql_text(job, embedded_find("analyze/cluster/conclusion.sql")->text);
	g_autofree char *subtitle = g_strdup_printf("%s: %s", result->request->path, conclusion);
	int rc;

	document_begin(out, "Ranks of a job", subtitle);
	rc = document_table(out, job, "Problems", "SELECT problem, 'worse' AS tone FROM problems",
			    PAGE_ROWS, err);
	if (rc >= 0)
		rc = write_heat_map(out, job, err);
	for (guint i = 0; rc >= 0 && i < recipes->len; i++) {
		const struct recipe *recipe = recipes->pdata[i];
		g_autofree char *sql = select_all(recipe->name);

		rc = document_table(out, job, recipe_title(recipe), sql, PAGE_ROWS, err);
	}
	if (rc >= 0)
		rc = document_table(
			out, job, "Ranks and their clocks",
			"SELECT rank, host, clock, clock_offset_ns, clock_error_ns, input FROM ranks",
			PAGE_ROWS, err);
	document_end(out);
	return rc;
}

static int write_database(FILE *out, void *context, struct error *err)
{
	const struct result *result = context;
	sqlite3_int64 size;
	unsigned char *bytes = sqlite3_serialize(result->job, "main", &size, 0);

	if (!bytes)
		return fail(err, -ENOMEM, "the result does not fit in memory; use --rank_list");
	fwrite(bytes, 1, size, out);
	sqlite3_free(bytes);
	return 0;
}

static int write_csv(FILE *out, void *context, struct error *err)
{
	const struct table_style csv = { .format = TABLE_CSV };
	const struct result *result = context;
	g_autofree char *sql = select_all(result->table);

	return table_write_sql(result->job, sql, &csv, out, err) < 0 ? -1 : 0;
}

static int write_file(int directory_fd, const char *name, output_writer *write,
		      struct result *result, struct error *err)
{
	struct output_target target = { .dir_fd = directory_fd, .path = name };

	return output_write(&target, write, result, err);
}

int cluster_write_files(sqlite3 *job, const struct job_request *request, int directory_fd,
			struct error *err)
{
	struct result result = { job, request, NULL };
	g_autoptr(sqlite3_stmt) tables = NULL;
	int rc = write_file(directory_fd, "cluster_analysis.db", write_database, &result, err);

	if (rc >= 0)
		rc = write_file(directory_fd, "cluster.html", write_html, &result, err);
	if (rc >= 0)
		rc = sql_prepare(job, "SELECT name, name || '.csv' FROM main.sqlite_schema",
				 &tables, err);
	while (rc >= 0 && (rc = sql_step(tables, err)) > 0) {
		result.table = sql_column_text(tables, 0);
		rc = write_file(directory_fd, sql_column_text(tables, 1), write_csv, &result, err);
	}
	return rc;
}
