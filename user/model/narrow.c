/* Narrowing by shadows: a TEMP table or view hides the one of the same name in the file. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "model/derive/steps.h"
#include "model/internal.h"
#include "model/spans.h"

struct shape {
	const char *table;
	GPtrArray *columns;
	bool has_key;
};

static bool cuts_time(const struct model_filter *filter)
{
	return filter->from_ns || filter->to_ns || filter->range;
}

static bool has(const struct shape *shape, const char *column)
{
	return g_ptr_array_find_with_equal_func(shape->columns, column, g_str_equal, NULL);
}

static int read_shape(sqlite3 *db, struct shape *shape, struct error *err)
{
	g_autoptr(sqlite3_stmt) info = NULL;
	int rc = sql_prepare_format(
		db, &info, err, "SELECT name, pk FROM pragma_table_info(%Q, 'main')", shape->table);

	if (rc < 0)
		return rc;
	while ((rc = sql_step(info, err)) > 0) {
		g_ptr_array_add(shape->columns, g_strdup(sql_column_text(info, 0)));
		shape->has_key |= sqlite3_column_int(info, 1) != 0;
	}
	return rc;
}

/* NULL if the table's rows are nobody's. */
static const char *owner_test(const struct shape *shape)
{
	if (strcmp(shape->table, "thread") == 0)
		return "t.id IN kept_thread";
	if (strcmp(shape->table, "process") == 0)
		return "t.id IN (SELECT id FROM kept_process)";
	if (has(shape, "thread_id"))
		return "(t.thread_id IS NULL OR t.thread_id IN kept_thread)";
	if (has(shape, "process_id"))
		return "(t.process_id IS NULL OR t.process_id IN (SELECT id FROM kept_process))";
	if (has(shape, "pid"))
		return "(t.pid IS NULL OR t.pid IN (SELECT pid FROM kept_process))";
	return NULL;
}

static bool has_stretch(const struct shape *shape)
{
	return has(shape, "start_ns") && has(shape, "end_ns");
}

/* The table's columns, with `start` and `end` in place of its own. */
static char *columns_cut(const struct shape *shape, const char *start, const char *end)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < shape->columns->len; i++) {
		const char *column = shape->columns->pdata[i];

		g_string_append(list, i ? ", " : "");
		if (strcmp(column, "start_ns") == 0)
			g_string_append(list, start);
		else if (strcmp(column, "end_ns") == 0)
			g_string_append(list, end);
		else
			g_string_append_printf(list, "t.\"%s\"", column);
	}
	return g_string_free(list, false);
}

/* A row is cut into a piece for each span, unless it has a key and so must stay one row. */
static int fill_stretches(sqlite3 *db, const struct shape *shape, const char *owner,
			  struct error *err)
{
	g_autofree char *columns = NULL;

	if (shape->has_key) {
		columns = columns_cut(shape, "kept_from(t.start_ns)", "kept_until(t.end_ns)");
		return sql_run_format(
			db, err,
			"INSERT OR IGNORE INTO temp.\"%w\" SELECT %s FROM main.\"%w\" t "
			"WHERE %s AND (t.start_ns IS NULL OR kept_at(t.start_ns) OR "
			"kept_ns(t.start_ns, coalesce(t.end_ns, 1 << 62)))",
			shape->table, columns, shape->table, owner);
	}
	columns = columns_cut(shape, "max(t.start_ns, s.start_ns)", "min(t.end_ns, s.end_ns)");
	return sql_run_format(db, err,
			      "INSERT INTO temp.\"%w\" SELECT %s FROM main.\"%w\" t CROSS JOIN "
			      "kept_span s ON s.start_ns >= kept_span_at(t.start_ns) AND "
			      "s.start_ns < max(coalesce(t.end_ns, 0), t.start_ns + 1) WHERE %s",
			      shape->table, columns, shape->table, owner);
}

static int fill_shadow(sqlite3 *db, const struct shape *shape, bool by_time, struct error *err)
{
	g_autofree char *rule = g_strdup_printf("model/span/%s.sql", shape->table);
	const char *owner = owner_test(shape) ?: "1";

	if (by_time && embedded_find(rule))
		return sql_run_file(db, rule, err);
	if (by_time && has_stretch(shape))
		return fill_stretches(db, shape, owner, err);
	return sql_run_format(db, err,
			      "INSERT INTO temp.\"%w\" SELECT * FROM main.\"%w\" t WHERE %s AND %s",
			      shape->table, shape->table, owner,
			      by_time && has(shape, "time_ns") ? "kept_at(t.time_ns)" : "1");
}

/* SQLite keeps each definition with its first words in one form, such as "CREATE VIEW ". */
static int create_shadow(sqlite3 *db, const char *definition, struct error *err)
{
	g_autoptr(sqlite3_stmt) create = NULL;
	const char *rest = strchr(definition, ' ') ?: "";
	int rc;

	if (g_str_has_prefix(rest, " INDEX ") || g_str_has_prefix(rest, " UNIQUE INDEX "))
		rc = sql_prepare_format(db, &create, err, "CREATE INDEX temp.%s",
					strstr(rest, "INDEX ") + strlen("INDEX "));
	else
		rc = sql_prepare_format(db, &create, err, "CREATE TEMP%s", rest);
	return rc < 0 ? rc : sql_step(create, err);
}

/* Those of one table, or with NULL of all. */
static int shadow_objects(sqlite3 *db, const char *type, const char *table, struct error *err)
{
	g_autoptr(sqlite3_stmt) objects = NULL;
	int rc = sql_prepare_format(db, &objects, err,
				    "SELECT sql FROM main.sqlite_schema WHERE type = %Q AND "
				    "tbl_name = coalesce(%Q, tbl_name) AND sql IS NOT NULL",
				    type, table);

	while (rc >= 0 && (rc = sql_step(objects, err)) > 0)
		rc = create_shadow(db, sql_column_text(objects, 0), err);
	return rc;
}

static int shadow_table(sqlite3 *db, const char *table, bool by_time, struct error *err)
{
	g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func(g_free);
	struct shape shape = { .table = table, .columns = columns };
	int rc = read_shape(db, &shape, err);

	if (rc < 0)
		return rc;
	if (!owner_test(&shape) && !has_stretch(&shape) && !has(&shape, "time_ns") &&
	    strcmp(table, "session") != 0)
		return 0;
	rc = shadow_objects(db, "table", table, err);
	if (rc == 0)
		rc = fill_shadow(db, &shape, by_time, err);
	return rc < 0 ? rc : shadow_objects(db, "index", table, err);
}

static int shadow_all(sqlite3 *db, bool by_time, struct error *err)
{
	/* The rules of other tables build on thread_time's. */
	static const char sql[] = "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND "
				  "name NOT LIKE 'sqlite%' ORDER BY name != 'thread_time', rowid";
	g_autoptr(sqlite3_stmt) tables = NULL;
	int rc = sql_prepare(db, sql, &tables, err);

	while (rc >= 0 && (rc = sql_step(tables, err)) > 0)
		rc = shadow_table(db, sql_column_text(tables, 0), by_time, err);
	if (rc == 0 && by_time)
		rc = sql_run_file(db, "model/derive/threads.sql", err);
	/* A view in the file reads the file's tables, so each needs a shadow too. */
	return rc < 0 ? rc : shadow_objects(db, "view", NULL, err);
}

static int choose_threads(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	int rc = sql_run_format(
		db, err,
		"CREATE TEMP TABLE kept_thread (id INTEGER PRIMARY KEY);"
		"CREATE TEMP TABLE kept_process (id INTEGER PRIMARY KEY, pid INTEGER);"
		"WITH wanted(thread, pid) AS (VALUES (%Q, %lld)) INSERT INTO kept_thread "
		"SELECT id FROM main.thread t, wanted w WHERE w.pid IN (0, t.pid) AND "
		"(w.thread IS NULL OR t.name GLOB w.thread OR w.thread IN (t.name, t.tid || ''));"
		"INSERT INTO kept_process SELECT id, pid FROM main.process WHERE id IN "
		"(SELECT process_id FROM main.thread WHERE id IN kept_thread) OR "
		"(%d AND %lld IN (0, pid))",
		filter->thread, (long long)filter->pid, !filter->thread, (long long)filter->pid);

	if (rc < 0 || (!filter->thread && !filter->pid) ||
	    sql_int(db, "SELECT 1 FROM kept_thread UNION ALL SELECT 1 FROM kept_process", 0))
		return rc;
	if (filter->thread)
		return fail(err, -ENOENT,
			    "no thread%s matches '%s'; `unspool report --view threads` lists them",
			    filter->pid ? " of that process" : "", filter->thread);
	return fail(err, -ENOENT,
		    "no process has pid %" PRId64 "; `unspool report --view threads` lists them",
		    filter->pid);
}

static int describe(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	g_autoptr(GString) words = g_string_new(NULL);
	int64_t start = model_int(db, "start_ns", 0);
	int rc = 0;

	if (filter->thread)
		g_string_append_printf(words, ", thread %s", filter->thread);
	if (filter->pid)
		g_string_append_printf(words, ", pid %" PRId64, filter->pid);
	if (filter->range)
		g_string_append_printf(words, ", range %s", filter->range);
	if (cuts_time(filter))
		rc = sql_run(db,
			     "REPLACE INTO session "
			     "SELECT 'start_ns', min(start_ns) FROM kept_span UNION ALL "
			     "SELECT 'end_ns', max(end_ns) FROM kept_span UNION ALL "
			     "SELECT 'span_ns', sum(end_ns - start_ns) FROM kept_span UNION ALL "
			     "SELECT 'apportioned', 1",
			     err);
	if (filter->from_ns || filter->to_ns)
		g_string_append_printf(words, ", %.3f s to %.3f s",
				       (double)(model_int(db, "start_ns", 0) - start) / NS_PER_S,
				       (double)(model_int(db, "end_ns", 0) - start) / NS_PER_S);
	if (rc < 0)
		return rc;
	return sql_run_format(db, err, "REPLACE INTO session VALUES ('narrowed', %Q)",
			      words->str + strlen(", "));
}

int model_narrow(struct model *model, const struct model_filter *filter, struct error *err)
{
	int rc;

	if (!filter || (!filter->thread && !filter->pid && !cuts_time(filter)))
		return 0;
	model->is_narrowed = true;
	rc = sql_run(model->db, "SAVEPOINT narrowing", err);
	if (rc == 0)
		rc = choose_threads(model->db, filter, err);
	if (rc == 0)
		rc = spans_install(model->db, filter, err);
	if (rc == 0)
		rc = shadow_all(model->db, cuts_time(filter), err);
	if (rc == 0)
		rc = describe(model->db, filter, err);
	if (rc == 0)
		rc = derive_stack_time(model->db, err);
	return rc < 0 ? rc : sql_run(model->db, "RELEASE narrowing", err);
}
