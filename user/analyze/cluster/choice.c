#include "analyze/cluster/choice.h"

#include "analyze/cluster/inputs.h"
#include "analyze/cluster/job.h"
#include "analyze/cluster/output.h"
#include "analyze/part.h"

/* Several sessions in a directory are more often several runs than one job. */
static bool is_job(const char *path)
{
	g_autofree char *absolute = g_canonicalize_filename(path, NULL);
	g_autoptr(GPtrArray) inputs = NULL;
	struct error ignored;

	if (!g_file_test(path, G_FILE_TEST_IS_DIR) || inputs_find(path, &inputs, &ignored) < 0)
		return false;
	for (guint i = 0; i < inputs->len; i++) {
		g_autofree char *name = g_path_get_basename(inputs->pdata[i]);

		if (g_str_equal(inputs->pdata[i], absolute) || model_is_session(inputs->pdata[i]) ||
		    g_str_has_prefix(name, "unspool-") ||
		    g_pattern_match_simple("msprof_*.db", name))
			return false;
	}
	return true;
}

static int analyze(const char *path, struct model **job, struct error *err)
{
	struct job_request request = {
		.path = path,
		.opening.step = ALL_STEPS,
		.threads = (int)MIN(g_get_num_processors(), MAX_DEFAULT_THREADS),
	};
	g_autoptr(GPtrArray) recipes = NULL;
	int rc =
		recipes_built_in(&recipes, err) ?: recipes_select(recipes, "slow_rank", false, err);

	request.recipes = recipes;
	if (rc >= 0)
		rc = job_analyze(&request, job, err);
	if (*job)
		cluster_warn((*job)->db);
	return rc;
}

int rank_choose(const char *path, int64_t wanted, struct rank_choice *choice, struct error *err)
{
	g_autoptr(sqlite3_stmt) row = NULL;
	int rc;

	*choice = (struct rank_choice){ .rank = SLOWEST_RANK };
	if (!path || !is_job(path))
		return 0;
	rc = analyze(path, &choice->job, err);
	if (rc >= 0)
		rc = sql_prepare_format(
			choice->job->db, &row, err,
			"SELECT input, rank, count(*) OVER () FROM ranks LEFT JOIN"
			" slow_rank USING (rank) ORDER BY rank != %lld, excess_ns DESC, rank",
			wanted);
	if (rc < 0 || (rc = sql_step(row, err)) <= 0)
		return rc;
	choice->input = g_strdup(sql_column_text(row, 0));
	choice->rank = sqlite3_column_int64(row, 1);
	choice->ranks = sqlite3_column_int64(row, 2);
	return 0;
}

void rank_choice_clear(struct rank_choice *choice)
{
	g_clear_pointer(&choice->input, g_free);
	g_clear_pointer(&choice->job, model_close);
}

int rank_choice_describe(const struct rank_choice *choice, struct model *model, struct error *err)
{
	g_autoptr(sqlite3_stmt) ranks = NULL;
	int rc;

	if (!choice->input)
		return 0;
	rc = parts_require(model, "job", err)
		     ?: sql_prepare(choice->job->db,
				    "SELECT rank, excess_ns, reason FROM slow_rank", &ranks, err);
	while (rc >= 0 && (rc = sql_step(ranks, err)) > 0)
		rc = sql_run_format(
			model->db, err,
			"INSERT INTO job_rank SELECT *, column3 != 'in line with the others',"
			" column1 = %lld FROM (VALUES (%lld, %lld, %Q))",
			choice->rank, sqlite3_column_int64(ranks, 0),
			sqlite3_column_int64(ranks, 1), sql_column_text(ranks, 2));
	return rc;
}
