#include "analyze/compare/compare.h"

#include <string.h>

#include "analyze/compare/names.h"
#include "analyze/script_run.h"
#include "base/embedded.h"

static const char *const group_names[COMPARE_GROUPS] = {
	"profiling", "operator", "api", "kernel", "communication", "memory",
};

/* What a measure may yield, in the order of the table's columns after its first two. */
static const char *const columns[] = {
	"section", "name",	 "total_ns", "count",	 "variance", "queued",
	"bytes",   "sampled_ns", "shape",    "peers_ns", "on_host",
};

static int on_row(void *insert, sqlite3_stmt *select, struct error *err)
{
	for (int i = 0; i < (int)G_N_ELEMENTS(columns); i++) {
		const int source = script_column(select, columns[i]);

		if (source < 0)
			sqlite3_bind_null(insert, i + 3);
		else
			sqlite3_bind_value(insert, i + 3, sqlite3_column_value(select, source));
	}
	return sql_step(insert, err);
}

static bool is_enabled(const struct compare_settings *settings, const char *group)
{
	bool any = false;

	for (int i = 0; i < COMPARE_GROUPS; i++) {
		if (settings->enabled[i] && strcmp(group, group_names[i]) == 0)
			return true;
		any |= settings->enabled[i];
	}
	return !any;
}

static int set_switch(struct script *script, const char *name, bool value, struct error *err)
{
	struct script_parameter *parameter = script_parameter(script, name);

	return parameter ? script_parameter_set(parameter, value ? "1" : "0", err) : 0;
}

static int measure(const struct embedded_file *file, struct model *const sides[2],
		   sqlite3_stmt *insert, const struct compare_settings *settings, struct error *err)
{
	const struct script_sink sink = { .row = on_row, .context = insert };
	struct script *script = script_built_in(file->path, file->text);
	const char *group = script_field(script, "group", "");
	int rc = set_switch(script, "by_shape", settings->by_shape, err);

	if (rc >= 0)
		rc = set_switch(script, "by_type", settings->by_type, err);
	if (rc >= 0)
		rc = set_switch(script, "by_module", !settings->no_modules, err);
	sqlite3_bind_int(insert, 2, is_enabled(settings, group));
	/* The overall figures are needed to judge the others, even if they are not shown. */
	if (is_enabled(settings, group) || strcmp(group, group_names[COMPARE_PROFILING]) == 0) {
		for (int side = 0; rc >= 0 && side < 2; side++) {
			sqlite3_bind_int(insert, 1, side);
			rc = script_run(script, script, sides[side], &sink, err);
		}
	}
	script_free(script);
	return rc;
}

static int measure_all(struct model *current, struct model *base,
		       const struct compare_settings *settings, struct error *err)
{
	struct model *const sides[] = { base, current };
	const struct embedded_file *file = NULL;
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_run(current->db,
			 "CREATE TEMP TABLE measure (is_new, shown, section, name, total_ns, count,"
			 " variance, queued, bytes, sampled_ns, shape, peers_ns, on_host)",
			 err);

	if (rc >= 0)
		rc = sql_prepare(
			current->db,
			"INSERT INTO measure VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
			&insert, err);
	while (rc >= 0 && (file = embedded_next("analyze/compare/measures/", file)))
		rc = measure(file, sides, insert, settings, err);
	return rc;
}

static int note_losses(struct model *current, struct model *base, struct error *err)
{
	static const char sql[] = "SELECT group_concat(what || ': ' || count, ', ') FROM losses";
	g_autofree char *base_losses = sql_text(base->db, sql);
	g_autofree char *new_losses = sql_text(current->db, sql);

	return sql_run_format(current->db, err,
			      "CREATE TEMP TABLE side (name, losses);"
			      "INSERT INTO side VALUES ('baseline', %Q), ('new run', %Q)",
			      base_losses, new_losses);
}

int compare_models(struct model *current, struct model *base,
		   const struct compare_settings *settings, struct error *err)
{
	const GPtrArray *renames = settings->renames;
	int rc = measure_all(current, base, settings, err);

	if (rc >= 0)
		rc = note_losses(current, base, err);
	for (guint i = 0; rc >= 0 && renames && i + 1 < renames->len; i += 2)
		rc = sql_run_format(current->db, err,
				    "UPDATE measure SET name = %Q WHERE name = %Q",
				    renames->pdata[i + 1], renames->pdata[i]);
	if (rc >= 0)
		rc = names_match(current->db, err);
	if (rc >= 0)
		rc = sql_run_format(
			current->db, err,
			"CREATE TEMP TABLE setting AS SELECT %f AS noise_pct,"
			" iif(%f < 0, NULL, %f) AS fail_above_pct, %d AS only_significant",
			settings->noise_pct, settings->fail_above_pct, settings->fail_above_pct,
			settings->only_significant);
	return rc < 0 ? rc : sql_run_file(current->db, "analyze/compare/judge.sql", err);
}
