#include "analyze/cluster/tables.h"

#include <errno.h>
#include <string.h>

#include "analyze/cluster/rows.h"
#include "base/embedded.h"

#define FOLDER "analyze/cluster/tables/"
#define BASELINE "base_"

/* base_NAME is NAME's SQL on what was gathered of the baseline. NULL if there is none. */
static struct script *load_table(const char *name)
{
	const bool of_baseline = g_str_has_prefix(name, BASELINE);
	g_autofree char *path =
		g_strconcat(FOLDER, name + (of_baseline ? strlen(BASELINE) : 0), ".sql", NULL);
	const struct embedded_file *file = embedded_find(path);
	g_autoptr(GString) sql = g_string_new(file ? file->text : NULL);

	if (!file)
		return NULL;
	if (of_baseline)
		g_string_replace(sql, "FROM rank_", "FROM " BASELINE "rank_", 0);
	return script_built_in(path, sql->str);
}

/* Of a job on other devices, a table is made only if the recipe's own is made from it. */
static bool is_needed(const char *name, const struct recipe *recipe, const struct script *script,
		      sqlite3 *job)
{
	g_autofree char *use = g_strconcat("FROM ", name, NULL);

	return sql_int(job, "SELECT 1 FROM rank_ascend", 0) ||
	       script_field(script, "temporary", NULL) ||
	       (recipe->job && strstr(recipe->job->sql, use));
}

static int make_table(const char *name, const struct recipe *recipe, struct model *job,
		      struct error *err)
{
	struct script *script = load_table(name);
	bool is_temporary;
	struct rows *rows;
	int rc;

	if (!script)
		return fail(err, -ENOENT,
			    "%s lists the table '%s', which is not built in; remove it",
			    recipe->name, name);
	if (!is_needed(name, recipe, script, job->db)) {
		script_free(script);
		return 0;
	}
	is_temporary = g_str_has_prefix(name, BASELINE) || script_field(script, "temporary", NULL);
	rc = rows_from_script(script, recipe->header, job, &rows, err);
	if (rc >= 0)
		rc = rows_store(rows, job->db, is_temporary ? "temp" : "main", name, NULL, NULL,
				err);
	rows_free(rows);
	script_free(script);
	return rc;
}

int tables_make(const struct recipe *recipe, struct model *job, struct error *err)
{
	g_auto(GStrv) names = g_strsplit(recipe_key(recipe, "tables") ?: "", " ", -1);
	int rc = 0;

	for (char **name = names; rc >= 0 && *name; name++)
		if (!model_has_column(job->db, *name, NULL))
			rc = make_table(*name, recipe, job, err);
	return rc;
}

int tables_finish(sqlite3 *job, struct error *err)
{
	const struct embedded_file *file = NULL;
	int rc = 0;

	if (sql_int(job, "SELECT 1 FROM rank_ascend", 0))
		return 0;
	while (rc >= 0 && (file = embedded_next(FOLDER, file))) {
		const char *name = file->path + strlen(FOLDER);

		rc = sql_run_format(job, err, "DROP TABLE IF EXISTS main.\"%.*w\"",
				    (int)strcspn(name, "."), name);
	}
	return rc;
}
