#include "analyze/cluster/job.h"

#include <errno.h>

#include "analyze/cluster/late.h"
#include "analyze/cluster/tables.h"
#include "analyze/part.h"
#include "base/log.h"
#include "output/progress.h"

static int open_job(const struct job_request *request, struct model **model, struct error *err)
{
	int rc = model_connect("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, model, err);

	if (rc >= 0)
		rc = parts_require(*model, "state_phrases", err);
	if (rc >= 0)
		rc = sql_run((*model)->db,
			     "BEGIN; CREATE TABLE problems (input TEXT, problem TEXT);"
			     "CREATE TEMP TABLE wanted_rank (low INTEGER, high INTEGER)",
			     err);
	for (guint i = 0; rc >= 0 && request->ranks && i < request->ranks->len; i++) {
		const struct rank_span *span = &g_array_index(request->ranks, struct rank_span, i);

		rc = sql_run_format((*model)->db, err,
				    "INSERT INTO wanted_rank VALUES (%lld, %lld)", span->low,
				    span->high);
	}
	return rc;
}

static int run_job_script(const struct recipe *recipe, struct model *model, struct error *err)
{
	struct rows *rows;
	int rc = rows_from_script(recipe->job, recipe->header, model, &rows, err);

	if (rc >= 0)
		rc = rows_store(rows, model->db, "main", recipe->name, NULL, NULL, err);
	rows_free(rows);
	return rc;
}

static int explain_if_empty(const struct recipe *recipe, sqlite3 *db, struct error *err)
{
	const char *reason = recipe_key(recipe, "empty");
	g_autofree char *any_row = g_strdup_printf("SELECT 1 FROM main.\"%s\"", recipe->name);

	if (!reason || sql_int(db, any_row, 0))
		return 0;
	if (!recipe->is_named)
		return sql_run_format(db, err, "DROP TABLE main.\"%w\"", recipe->name);
	log_note("%s has no rows: %s", recipe->name, reason);
	return 0;
}

static int run_recipe(const struct recipe *recipe, struct model *model, struct error *err)
{
	int rc = 0;

	progress_show("Running %s", recipe->name);
	if (recipe->rank)
		rc = sql_run_format(model->db, err,
				    "ALTER TABLE temp.\"" GATHERED_PREFIX "%w\" RENAME TO gathered",
				    recipe->name);
	if (rc >= 0)
		rc = tables_make(recipe, model, err);
	if (rc >= 0 && recipe->job)
		rc = run_job_script(recipe, model, err);
	else if (rc >= 0)
		rc = sql_run_format(
			model->db, err,
			"CREATE TABLE main.\"%w\" AS SELECT * FROM gathered ORDER BY rank",
			recipe->name);
	if (rc >= 0)
		rc = explain_if_empty(recipe, model->db, err);
	return rc < 0 ? rc : sql_run(model->db, "DROP TABLE IF EXISTS temp.gathered", err);
}

int job_analyze(const struct job_request *request, struct model **model, struct error *err)
{
	int rc = open_job(request, model, err);

	if (rc >= 0)
		rc = gather_job(request, false, (*model)->db, err);
	if (rc >= 0 && !sql_int((*model)->db, "SELECT count(*) FROM rank_input", 0))
		return fail(err, -ENODATA,
			    "%s holds none of the ranks asked for; check --rank_list",
			    request->path);
	if (rc >= 0 && request->baseline)
		rc = gather_job(request, true, (*model)->db, err);
	if (rc >= 0)
		rc = sql_run_file((*model)->db, "analyze/cluster/clocks.sql", err);
	if (rc >= 0)
		rc = sql_run_file((*model)->db, "analyze/cluster/problems.sql", err);
	if (rc >= 0)
		rc = late_find(*model, &request->opening, err);
	for (guint i = 0; rc >= 0 && i < request->recipes->len; i++)
		rc = run_recipe(request->recipes->pdata[i], *model, err);
	if (rc >= 0)
		rc = tables_finish((*model)->db, err);
	progress_end();
	return rc < 0 ? rc : sql_run((*model)->db, "COMMIT", err);
}
