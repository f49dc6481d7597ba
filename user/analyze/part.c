#include "analyze/part.h"

#include <errno.h>
#include <string.h>

#include "analyze/parts/parts.h"
#include "analyze/script.h"
#include "analyze/statistics.h"
#include "base/embedded.h"
#include "output/format.h"

static const struct part {
	const char *name;
	int (*make)(sqlite3 *db, struct error *err);
} parts[] = {
	{ "concurrency", make_concurrency },
	{ "mark_totals", make_mark_totals },
	{ "source", make_source },
	{ "titles", make_titles },
};

int part_run_once(struct model *model, const void *owner, const char *sql, struct error *err)
{
	return g_hash_table_add(model->ran, (void *)owner) ? sql_run(model->db, sql, err) : 0;
}

static int make_part(struct model *model, const char *name, struct error *err)
{
	g_autofree char *path = g_strdup_printf("analyze/parts/%s.sql", name);
	const struct embedded_file *file = embedded_find(path);
	const struct part *code = NULL;
	int rc = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (strcmp(parts[i].name, name) == 0)
			code = &parts[i];
	if (!file && !code)
		return fail(err, -ENOENT, "no part of the analysis is called %s", name);
	if (!g_hash_table_add(model->ran, (void *)g_intern_string(name)))
		return 0;
	if (file) {
		struct script *script = script_built_in(path, file->text);

		rc = parts_require(model, script_field(script, "needs", NULL), err);
		script_free(script);
		if (rc == 0)
			rc = sql_run_file(model->db, path, err);
	}
	return rc == 0 && code ? code->make(model->db, err) : rc;
}

int parts_require(struct model *model, const char *names, struct error *err)
{
	g_auto(GStrv) each = g_strsplit(names ?: "", " ", -1);
	int rc = 0;

	if (g_hash_table_add(model->ran, (void *)format_add_sql_functions)) {
		format_add_sql_functions(model->db);
		statistics_add_sql_functions(model->db);
	}
	for (char **name = each; rc == 0 && *name; name++)
		rc = **name ? make_part(model, *name, err) : 0;
	return rc;
}
