#include "analyze/script_run.h"

#include <errno.h>
#include <string.h>

#include "analyze/part.h"

int script_column(sqlite3_stmt *select, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(select); i++)
		if (g_ascii_strcasecmp(sqlite3_column_name(select, i), name) == 0)
			return i;
	return -1;
}

struct run {
	const struct script *script, *declarer;
	const struct script_sink *sink;
	sqlite3 *db;
	GHashTable *own; /* what it has created: "TABLE" or "VIEW", by name */
	bool confined;	 /* false while the sink has its turn */
	bool refused;
	const char *at; /* the statement that is running */
};

static bool is_own(const struct run *run, const char *table, const char *database)
{
	return g_strcmp0(database, "temp") == 0 &&
	       (g_hash_table_contains(run->own, table) || strcmp(table, "sqlite_temp_master") == 0);
}

static bool permits(struct run *run, int action, const char *first, const char *second,
		    const char *database)
{
	switch (action) {
	case SQLITE_SELECT:
	case SQLITE_READ:
	case SQLITE_RECURSIVE:
	case SQLITE_FUNCTION:
		return true;
	case SQLITE_CREATE_TEMP_TABLE:
	case SQLITE_CREATE_TEMP_VIEW:
		if (sqlite3_table_column_metadata(run->db, "temp", first, NULL, NULL, NULL, NULL,
						  NULL, NULL) != SQLITE_OK)
			g_hash_table_insert(run->own, g_strdup(first),
					    action == SQLITE_CREATE_TEMP_VIEW ? "VIEW" : "TABLE");
		return true;
	case SQLITE_CREATE_TEMP_INDEX:
		return is_own(run, second, database);
	case SQLITE_REINDEX:
		return g_strcmp0(database, "temp") == 0;
	case SQLITE_UPDATE:
		/* SQLite asks this when json_each is first used, and never lets SQL do it. */
		return strcmp(first, "sqlite_master") == 0 || is_own(run, first, database);
	case SQLITE_INSERT:
	case SQLITE_DELETE:
	case SQLITE_DROP_TEMP_TABLE:
	case SQLITE_DROP_TEMP_VIEW:
		return is_own(run, first, database);
	default:
		return false;
	}
}

static int authorize(void *context, int action, const char *first, const char *second,
		     const char *database, const char *view)
{
	struct run *run = context;

	(void)view;
	if (!run->confined || permits(run, action, first, second, database))
		return SQLITE_OK;
	run->refused = true;
	return SQLITE_DENY;
}

/* The line of the statement's first word, or of the fault within it. */
static int line_of(const struct run *run, int offset)
{
	const char *at = run->at + MAX(offset, 0);
	int line = 1;

	while (offset < 0 && (g_ascii_isspace(*at) || g_str_has_prefix(at, "--")))
		at = *at == '-' ? strchrnul(at, '\n') : at + 1;
	for (const char *each = run->script->sql; each < at && *each; each++)
		line += *each == '\n';
	return line;
}

static int statement_failed(const struct run *run, struct error *err)
{
	if (run->refused)
		return fail(
			err, -EPERM,
			"%s:%d: not allowed; this SQL may only read, and write TEMP tables of its own",
			run->script->origin, line_of(run, -1));
	return fail(err, -EINVAL, "%s:%d: %s; mend the SQL", run->script->origin,
		    line_of(run, sqlite3_error_offset(run->db)), sqlite3_errmsg(run->db));
}

static int bind_parameters(const struct run *run, sqlite3_stmt *stmt, struct error *err)
{
	for (int i = 1; i <= sqlite3_bind_parameter_count(stmt); i++) {
		const char *name = sqlite3_bind_parameter_name(stmt, i);
		const struct script_parameter *parameter =
			name ? script_parameter(run->declarer, name + 1) : NULL;
		gint64 whole;

		if (!parameter)
			return fail(
				err, -EINVAL,
				"%s:%d: %s is not declared; add \"-- param: NAME = DEFAULT\" at the top",
				run->script->origin, line_of(run, -1), name ? name : "?");
		if (g_ascii_string_to_signed(parameter->value, 10, INT64_MIN, INT64_MAX, &whole,
					     NULL))
			sqlite3_bind_int64(stmt, i, whole);
		else if (script_parameter_is_number(parameter))
			sqlite3_bind_double(stmt, i, g_ascii_strtod(parameter->value, NULL));
		else
			sqlite3_bind_text(stmt, i, parameter->value, -1, SQLITE_STATIC);
	}
	return 0;
}

static int run_statement(struct run *run, sqlite3_stmt *stmt, struct error *err)
{
	struct error cause;
	int rc = bind_parameters(run, stmt, err);
	int status = SQLITE_ROW;

	if (rc < 0)
		return rc;
	run->confined = false;
	if (sqlite3_column_count(stmt) && run->sink->columns)
		rc = run->sink->columns(run->sink->context, stmt, &cause);
	while (rc >= 0 && status == SQLITE_ROW) {
		run->confined = true;
		status = sqlite3_step(stmt);
		run->confined = false;
		if (status == SQLITE_ROW)
			rc = run->sink->row(run->sink->context, stmt, &cause);
	}
	if (rc < 0)
		return fail(err, rc, "%s:%d: %s", run->script->origin, line_of(run, -1),
			    cause.message);
	return status == SQLITE_DONE ? 0 : statement_failed(run, err);
}

static int run_statements(struct run *run, struct error *err)
{
	const char *rest = run->script->sql;
	int rc = 0;

	while (rc >= 0 && *rest) {
		g_autoptr(sqlite3_stmt) stmt = NULL;

		run->at = rest;
		run->confined = true;
		if (sqlite3_prepare_v2(run->db, run->at, -1, &stmt, &rest) != SQLITE_OK)
			return statement_failed(run, err);
		if (stmt)
			rc = run_statement(run, stmt, err);
	}
	return rc;
}

int script_run(const struct script *script, const struct script *declarer, struct model *model,
	       const struct script_sink *sink, struct error *err)
{
	g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct run run = {
		.script = script, .declarer = declarer, .sink = sink, .db = model->db, .own = own
	};
	struct error cause;
	GHashTableIter each;
	void *name, *kind;
	int rc = parts_require(model, script_field(script, "needs", NULL), &cause);
	int attached;

	if (rc < 0)
		return fail(err, rc, "%s: %s", script->origin, cause.message);
	/* VACUUM INTO works by attaching the file that it writes. */
	attached = sqlite3_limit(model->db, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_db_config(model->db, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, 0, NULL);
	sqlite3_db_config(model->db, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION, 0, NULL);
	sqlite3_set_authorizer(model->db, authorize, &run);
	rc = run_statements(&run, err);
	sqlite3_set_authorizer(model->db, NULL, NULL);
	sqlite3_limit(model->db, SQLITE_LIMIT_ATTACHED, attached);

	g_hash_table_iter_init(&each, own);
	while (g_hash_table_iter_next(&each, &name, &kind))
		sql_run_format(model->db, &cause, "DROP %s IF EXISTS temp.\"%w\"", kind, name);
	return rc;
}
