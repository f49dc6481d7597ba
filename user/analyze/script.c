#include "analyze/script.h"

#include <errno.h>
#include <string.h>

#include "analyze/part.h"

static void free_parameter(void *data)
{
	struct script_parameter *parameter = data;

	g_free(parameter->name);
	g_free(parameter->value);
	g_free(parameter->help);
	g_free(parameter);
}

void script_free(struct script *script)
{
	if (!script)
		return;
	g_free(script->origin);
	g_free(script->sql);
	g_hash_table_unref(script->fields);
	g_ptr_array_unref(script->parameters);
	g_free(script);
}

static int add_parameter(struct script *script, const char *text, struct error *err)
{
	g_auto(GStrv) parts = g_regex_split_simple(
		"^([A-Za-z]\\w*)\\s*=\\s*(?|'([^']*)'|(\\S+))\\s*(.*)$", text, G_REGEX_RAW, 0);
	struct script_parameter *parameter;

	if (g_strv_length(parts) < 4)
		return fail(err, -EINVAL,
			    "%s: cannot read \"param: %s\"; write \"param: NAME = DEFAULT  HELP\"",
			    script->origin, text);
	parameter = g_new(struct script_parameter, 1);
	*parameter = (struct script_parameter){ g_strdup(parts[1]), g_strdup(parts[2]),
						g_strdup(parts[3]) };
	g_ptr_array_add(script->parameters, parameter);
	return 0;
}

/* Takes a line of the header, with those that continue it. One that has no key is a comment. */
static int add_field(struct script *script, char *line, struct error *err)
{
	char *key = g_strstrip(line);
	char *colon = key + strspn(key, "abcdefghijklmnopqrstuvwxyz_");

	if (*colon != ':')
		return 0;
	*colon = '\0';
	if (strcmp(key, "param") == 0)
		return add_parameter(script, g_strchug(colon + 1), err);
	g_hash_table_insert(script->fields, g_strdup(key), g_strdup(g_strchug(colon + 1)));
	return 0;
}

static int read_header(struct script *script, struct error *err)
{
	g_auto(GStrv) lines = g_strsplit(script->sql, "\n", -1);
	g_autoptr(GString) field = g_string_new("");
	int rc = 0;

	for (char **each = lines; rc >= 0 && *each; each++) {
		char *line = g_strstrip(*each);

		if (!*line)
			continue;
		if (!g_str_has_prefix(line, "--"))
			break;
		if (!g_str_has_prefix(line, "--  ") && !g_str_has_prefix(line, "--\t")) {
			rc = add_field(script, field->str, err);
			g_string_truncate(field, 0);
		}
		g_string_append_printf(field, " %s", g_strchug(line + 2));
	}
	return rc < 0 ? rc : add_field(script, field->str, err);
}

int script_parse(const char *origin, const char *text, struct script **out, struct error *err)
{
	struct script *script = g_new(struct script, 1);
	int rc;

	*script = (struct script){
		.origin = g_strdup(origin),
		.sql = g_strdup(g_str_has_prefix(text, "\xef\xbb\xbf") ? text + 3 : text),
		.fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.parameters = g_ptr_array_new_with_free_func(free_parameter),
	};
	/* With old Macintosh line ends, the first comment would hide the whole file. */
	if (!strchr(script->sql, '\n'))
		g_strdelimit(script->sql, "\r", '\n');
	rc = read_header(script, err);
	if (rc < 0)
		g_clear_pointer(&script, script_free);
	*out = script;
	return rc;
}

int script_load(const char *path, struct script **script, struct error *err)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	gsize size;

	*script = NULL;
	if (!g_file_get_contents(path, &text, &size, &error))
		return fail(err, -ENOENT, "%s; check the path", error->message);
	if (strlen(text) != size)
		return fail(err, -EINVAL, "%s holds NUL bytes; save it as UTF-8 text", path);
	return script_parse(path, text, script, err);
}

const char *script_field(const struct script *script, const char *key, const char *fallback)
{
	const char *value = g_hash_table_lookup(script->fields, key);

	return value ? value : fallback;
}

struct script_parameter *script_parameter(const struct script *script, const char *name)
{
	for (guint i = 0; i < script->parameters->len; i++) {
		struct script_parameter *parameter = script->parameters->pdata[i];

		if (strcmp(parameter->name, name) == 0)
			return parameter;
	}
	return NULL;
}

static bool is_number(const char *text)
{
	char *end;

	g_ascii_strtod(text, &end);
	return end != text && !*end && strpbrk(text, "0123456789");
}

int script_parameter_set(struct script_parameter *parameter, const char *value, struct error *err)
{
	if (is_number(parameter->value) && !is_number(value))
		return fail(err, -EINVAL, "%s cannot be '%s'; give a number, such as %s",
			    parameter->name, value, parameter->value);
	g_free(parameter->value);
	parameter->value = g_strdup(value);
	return 0;
}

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
		else if (is_number(parameter->value))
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
