#include "analyze/user_query.h"

#include <errno.h>
#include <string.h>

#include "base/text.h"
#include "output/format.h"

static bool describes_schema(const char *pragma)
{
	static const char *const pragmas[] = { "table_info", "table_xinfo", "table_list",
					       "index_list", "index_info",  NULL };
	g_autofree char *name = g_ascii_strdown(pragma, -1);

	return g_strv_contains(pragmas, name);
}

static int allow_reading(G_GNUC_UNUSED void *data, int action, const char *first,
			 const char *second, G_GNUC_UNUSED const char *database,
			 G_GNUC_UNUSED const char *view)
{
	switch (action) {
	case SQLITE_SELECT:
	case SQLITE_READ:
	case SQLITE_RECURSIVE:
		return SQLITE_OK;
	case SQLITE_FUNCTION:
		return !strcmp(second, "load_extension") || !strcmp(second, "fts3_tokenizer")
			       ? SQLITE_DENY
			       : SQLITE_OK;
	case SQLITE_PRAGMA:
		return describes_schema(first) ? SQLITE_OK : SQLITE_DENY;
	case SQLITE_UPDATE: /* asked on the first use of a table-valued function, such as json_each
			     */
		return !strcmp(first, "sqlite_master") ? SQLITE_OK : SQLITE_DENY;
	default:
		return SQLITE_DENY;
	}
}

static int refuse_writing(struct error *err)
{
	return fail(err, -EPERM, "a query may only read; write a SELECT statement");
}

/* `names_sql` yields the names that `missing` might be a slip for, between blanks. */
static int suggest(sqlite3 *db, const char *missing, const char *names_sql, const char *remedy,
		   struct error *err)
{
	g_autofree char *cause = g_strdup(sqlite3_errmsg(db));
	g_autofree char *word =
		g_strdup(strchr(missing, '.') ? strrchr(missing, '.') + 1 : missing);
	g_autofree char *all = sql_text(db, names_sql);
	g_auto(GStrv) names = g_strsplit(all ? all : "", " ", -1);
	const char *nearest = text_nearest(word, (const char *const *)names, g_strv_length(names));

	if (nearest && strcmp(nearest, word) != 0)
		return fail(err, -EINVAL, "%s; did you mean %s?", cause, nearest);
	return fail(err, -EINVAL, "%s; %s", cause, remedy);
}

static int explain_failure(sqlite3 *db, struct error *err)
{
	const char *message = sqlite3_errmsg(db);

	if (sqlite3_errcode(db) == SQLITE_AUTH || strstr(message, "not authorized") ||
	    g_str_has_prefix(message, "cannot modify"))
		return refuse_writing(err);
	if (g_str_has_prefix(message, "no such table: "))
		return suggest(
			db, message + strlen("no such table: "),
			"SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'view'",
			"SELECT name FROM sqlite_schema lists them", err);
	if (g_str_has_prefix(message, "no such column: "))
		return suggest(db, message + strlen("no such column: "),
			       "SELECT group_concat(c.name, ' ') FROM sqlite_schema s,"
			       " pragma_table_info(s.name) c WHERE s.type = 'view'",
			       "PRAGMA table_info(VIEW) lists a view's columns", err);
	return fail(err, -EINVAL, "%s; the query must be in SQLite's dialect", message);
}

static bool holds_statement(sqlite3 *db, const char *sql)
{
	while (*sql) {
		g_autoptr(sqlite3_stmt) next = NULL;

		if (sqlite3_prepare_v2(db, sql, -1, &next, &sql) != SQLITE_OK || next)
			return true;
	}
	return false;
}

int user_query_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **rows, struct error *err)
{
	g_autoptr(sqlite3_stmt) stmt = NULL;
	const char *rest;

	format_add_sql_functions(db);
	sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0);
	sqlite3_set_authorizer(db, allow_reading, NULL);
	if (sqlite3_prepare_v2(db, sql, -1, &stmt, &rest) != SQLITE_OK)
		return explain_failure(db, err);
	if (!stmt)
		return fail(err, -EINVAL, "the query is empty; write a SELECT statement");
	if (!sqlite3_stmt_readonly(stmt))
		return refuse_writing(err);
	if (holds_statement(db, rest))
		return fail(err, -EINVAL, "more follows the first statement; give one at a time");
	*rows = g_steal_pointer(&stmt);
	return 0;
}
