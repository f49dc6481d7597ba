#include "analyze/findings.h"

#include <errno.h>

#include "analyze/part.h"
#include "analyze/script_run.h"

/* The columns that a rule may yield, in the order of rule_row's, after its first four. */
static const char *const columns[] = {
	"key",	    "cost_ns", "summary", "advice",    "evidence", "stack_id",
	"function", "file",    "line",	  "share_pct", "share_of",
};

struct collector {
	sqlite3_stmt *insert;
	int sources[G_N_ELEMENTS(columns)];
	bool can_find; /* the rule has a SELECT with a summary */
};

static int on_columns(void *context, sqlite3_stmt *select, struct error *err)
{
	struct collector *collector = context;

	for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
		collector->sources[i] = script_column(select, columns[i]);
	collector->can_find |= script_column(select, "summary") >= 0;
	if (script_column(select, "summary") >= 0 ? script_column(select, "cost_ns") >= 0
						  : script_column(select, "evidence") >= 0)
		return 0;
	return fail(
		err, -EINVAL,
		"this SELECT gives no finding; name its columns cost_ns and summary, or evidence");
}

static int on_row(void *context, sqlite3_stmt *select, struct error *err)
{
	const struct collector *collector = context;

	for (int i = 0; i < (int)G_N_ELEMENTS(columns); i++) {
		if (collector->sources[i] < 0)
			sqlite3_bind_null(collector->insert, i + 5);
		else
			sqlite3_bind_value(collector->insert, i + 5,
					   sqlite3_column_value(select, collector->sources[i]));
	}
	return sql_step(collector->insert, err);
}

static int apply_rules(struct model *model, const GPtrArray *rules, struct error *err)
{
	g_autoptr(sqlite3_stmt) insert = NULL;
	struct collector collector;
	const struct script_sink sink = { on_columns, on_row, &collector };
	int rc = sql_prepare(
		model->db,
		"INSERT INTO rule_row VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		&insert, err);

	collector.insert = insert;
	for (guint i = 0; rc >= 0 && i < rules->len; i++) {
		const struct rule *rule = rules->pdata[i];
		const struct script *script = rule->script;

		sqlite3_bind_text(insert, 1, rule->name, -1, SQLITE_STATIC);
		sqlite3_bind_text(insert, 2, script_field(script, "title", rule->name), -1,
				  SQLITE_STATIC);
		sqlite3_bind_text(insert, 3, script_field(script, "advice", ""), -1, SQLITE_STATIC);
		sqlite3_bind_text(insert, 4, script_field(script, "share", NULL), -1,
				  SQLITE_STATIC);
		collector.can_find = false;
		rc = script_run(script, script, model, &sink, err);
		if (rc >= 0 && !collector.can_find)
			rc = fail(err, -EINVAL,
				  "%s can find nothing; add a SELECT of cost_ns and summary",
				  script->origin);
	}
	return rc;
}

int advisor_find(struct model *model, const GPtrArray *rules, struct error *err)
{
	g_autoptr(GPtrArray) built_in = NULL;
	int rc = 0;

	if (!rules &&
	    sql_int(model->db, "SELECT 1 FROM sqlite_temp_master WHERE name = 'advice'", 0))
		return 0;
	if (!rules)
		rc = rules_built_in(&built_in, err);
	if (rc >= 0)
		rc = parts_require(model, "run busy", err);
	if (rc >= 0)
		rc = sql_run_file(model->db, "analyze/findings_begin.sql", err);
	if (rc >= 0)
		rc = apply_rules(model, rules ? rules : built_in, err);
	return rc < 0 ? rc : sql_run_file(model->db, "analyze/findings_end.sql", err);
}
