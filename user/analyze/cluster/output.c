#include "analyze/cluster/output.h"

#include <errno.h>

#include "analyze/view.h"
#include "base/log.h"
#include "base/output_file.h"

#define MAX_WARNINGS 20
#define TERMINAL_ROWS 8
#define TERMINAL_RECIPES 4
#define SELECT_ALL "SELECT * FROM main.\"%s\" ORDER BY rowid"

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

static int write_database(FILE *out, void *job, struct error *err)
{
	sqlite3_int64 size;
	unsigned char *bytes = sqlite3_serialize(job, "main", &size, 0);

	if (!bytes)
		return fail(err, -ENOMEM, "the result does not fit in memory; use --rank_list");
	fwrite(bytes, 1, size, out);
	sqlite3_free(bytes);
	return 0;
}

static int write_csv(FILE *out, void *rows, struct error *err)
{
	return document_write_rows(rows, TABLE_CSV, out, err);
}

static int save_table(sqlite3 *job, const char *table, int directory_fd, struct error *err)
{
	g_autofree char *name = g_strconcat(table, ".csv", NULL);
	struct output_target target = { .dir_fd = directory_fd, .path = name };
	g_autoptr(sqlite3_stmt) rows = NULL;
	const int rc = sql_prepare_format(job, &rows, err, SELECT_ALL, table);

	return rc < 0 ? rc : output_write(&target, write_csv, rows, err);
}

int cluster_write(const struct document *document, int directory_fd, struct error *err)
{
	struct output_target database = { .dir_fd = directory_fd, .path = "cluster_analysis.db" };
	g_autoptr(sqlite3_stmt) tables = NULL;
	int rc = output_write(&database, write_database, document->db, err);

	if (rc >= 0)
		rc = document_save(document, TABLE_HTML, directory_fd, "cluster.html", err);
	if (rc >= 0)
		rc = sql_prepare(document->db, "SELECT name FROM main.sqlite_schema", &tables, err);
	while (rc >= 0 && (rc = sql_step(tables, err)) > 0)
		rc = save_table(document->db, sql_column_text(tables, 0), directory_fd, err);
	return rc;
}

int cluster_result_open(struct model *job, const struct job_request *request,
			struct cluster_result *result, struct error *err)
{
	const struct view *view = view_load("analyze/cluster/result.sql");
	const int rc = view_open(job, view, NULL, &result->document, err);
	GPtrArray *sections = result->sections = g_ptr_array_copy(view->sections, NULL, NULL);
	GPtrArray *queries = result->queries = g_ptr_array_new_with_free_func(g_free);

	result->added = g_new(struct section, request->recipes->len);
	for (guint each = 0; each < request->recipes->len; each++) {
		const struct recipe *recipe = request->recipes->pdata[each];
		const guint i = queries->len;

		if (!model_has_column(job->db, recipe->name, NULL))
			continue;
		g_ptr_array_add(queries, g_strdup_printf(SELECT_ALL, recipe->name));
		result->added[i] =
			(struct section){ .name = recipe->name,
					  .title = recipe_title(recipe),
					  .sql = queries->pdata[i],
					  .formats = i < TERMINAL_RECIPES ? 0 : 1U << TABLE_HTML,
					  .rows = TERMINAL_ROWS };
		g_ptr_array_insert(sections, (int)sections->len - 1, &result->added[i]);
	}
	result->document.sections = sections;
	result->document.subtitle = request->path;
	return rc;
}

void cluster_result_clear(struct cluster_result *result)
{
	g_ptr_array_unref(result->sections);
	g_ptr_array_unref(result->queries);
	g_free(result->added);
}
