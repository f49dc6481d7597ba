/* Narrows a model with TEMP tables and views, each of which shadows the file's of that name. */
#include <string.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "model/chosen_threads.h"
#include "model/derive/derive.h"
#include "model/derive/steps.h"
#include "model/internal.h"
#include "model/off_cpu/values.h"
#include "model/spans.h"

struct layout {
	const char *table;
	GPtrArray *columns;
	bool has_key;
};

static bool has(const struct layout *layout, const char *column)
{
	return g_ptr_array_find_with_equal_func(layout->columns, column, g_str_equal, NULL);
}

static int read_layout(sqlite3 *db, struct layout *layout, struct error *err)
{
	g_autoptr(sqlite3_stmt) info = NULL;
	int rc = sql_prepare_format(db, &info, err,
				    "SELECT name, pk FROM pragma_table_info(%Q, 'main')",
				    layout->table);

	if (rc < 0)
		return rc;
	while ((rc = sql_step(info, err)) > 0) {
		g_ptr_array_add(layout->columns, g_strdup(sql_column_text(info, 0)));
		layout->has_key |= sqlite3_column_int(info, 1) != 0;
	}
	return rc;
}

/* Keeps the chosen threads' or processes' rows. NULL if the table has no such column. */
static const char *owner_condition(const struct layout *layout)
{
	if (strcmp(layout->table, "thread") == 0)
		return "t.id IN kept_thread";
	if (strcmp(layout->table, "process") == 0)
		return "t.id IN (SELECT id FROM kept_process)";
	if (has(layout, "thread_id"))
		return "(t.thread_id IS NULL OR t.thread_id IN kept_thread)";
	if (has(layout, "process_id"))
		return "(t.process_id IS NULL OR t.process_id IN (SELECT id FROM kept_process))";
	if (has(layout, "pid"))
		return "(t.pid IS NULL OR t.pid IN (SELECT pid FROM kept_process))";
	return NULL;
}

static bool has_start_and_end(const struct layout *layout)
{
	return has(layout, "start_ns") && has(layout, "end_ns");
}

/* The table's columns, with `start` and `end` in place of its own. */
static char *columns_cut(const struct layout *layout, const char *start, const char *end)
{
	GString *list = g_string_new(NULL);

	for (guint i = 0; i < layout->columns->len; i++) {
		const char *column = layout->columns->pdata[i];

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
static int fill_with_cut_rows(sqlite3 *db, const struct layout *layout, const char *owner,
			      struct error *err)
{
	g_autofree char *columns = NULL;

	if (layout->has_key) {
		columns = columns_cut(layout, "kept_from(t.start_ns)", "kept_until(t.end_ns)");
		return sql_run_format(
			db, err,
			"INSERT OR IGNORE INTO temp.\"%w\" SELECT %s FROM main.\"%w\" t "
			"WHERE %s AND (t.start_ns IS NULL OR kept_at(t.start_ns) OR "
			"kept_ns(t.start_ns, coalesce(t.end_ns, 1 << 62)))",
			layout->table, columns, layout->table, owner);
	}
	columns = columns_cut(layout, "max(t.start_ns, s.start_ns)", "min(t.end_ns, s.end_ns)");
	return sql_run_format(db, err,
			      "INSERT INTO temp.\"%w\" SELECT %s FROM main.\"%w\" t CROSS JOIN "
			      "kept_span s ON s.start_ns >= kept_span_at(t.start_ns) AND "
			      "s.start_ns < max(coalesce(t.end_ns, 0), t.start_ns + 1) WHERE %s",
			      layout->table, columns, layout->table, owner);
}

static int fill_shadow(sqlite3 *db, const struct layout *layout, bool by_time, struct error *err)
{
	g_autofree char *rule = g_strdup_printf("model/span/%s.sql", layout->table);
	const char *owner = owner_condition(layout) ?: "1";

	if (by_time && embedded_find(rule))
		return sql_run_file(db, rule, err);
	if (by_time && has_start_and_end(layout))
		return fill_with_cut_rows(db, layout, owner, err);
	return sql_run_format(db, err,
			      "INSERT INTO temp.\"%w\" SELECT * FROM main.\"%w\" t WHERE %s AND %s",
			      layout->table, layout->table, owner,
			      by_time && has(layout, "time_ns") ? "kept_at(t.time_ns)" : "1");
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

/* The indexes of one table, or of all if it is NULL. */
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
	struct layout layout = { .table = table, .columns = columns };
	int rc = read_layout(db, &layout, err);

	if (rc < 0)
		return rc;
	if (!owner_condition(&layout) && !has_start_and_end(&layout) && !has(&layout, "time_ns") &&
	    strcmp(table, "session") != 0)
		return 0;
	rc = shadow_objects(db, "table", table, err);
	if (rc == 0)
		rc = fill_shadow(db, &layout, by_time, err);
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

static int describe(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	g_autoptr(GString) words = g_string_new(NULL);
	int64_t start = model_int(db, "start_ns", 0);
	int rc = 0;

	if (filter->thread)
		g_string_append_printf(words, ", thread %s", filter->thread);
	if (filter->pids)
		g_string_append_printf(words, ", pid %s", filter->pids);
	if (filter->process)
		g_string_append_printf(words, ", process %s", filter->process);
	if (filter->cgroup)
		g_string_append_printf(words, ", cgroup %s", filter->cgroup);
	if (filter->range)
		g_string_append_printf(words, ", range %s", filter->range);
	if (filter_cuts_time(filter))
		rc = sql_run(db,
			     "REPLACE INTO session "
			     "SELECT 'start_ns', min(start_ns) FROM kept_span UNION ALL "
			     "SELECT 'end_ns', max(end_ns) FROM kept_span UNION ALL "
			     "SELECT 'span_ns', sum(end_ns - start_ns) FROM kept_span UNION ALL "
			     "SELECT 'apportioned', 1",
			     err);
	if (filter_has_bounds(filter))
		g_string_append_printf(words, ", %.3f s to %.3f s",
				       (double)(model_int(db, "start_ns", 0) - start) / NS_PER_S,
				       (double)(model_int(db, "end_ns", 0) - start) / NS_PER_S);
	if (rc < 0)
		return rc;
	return sql_run_format(db, err, "REPLACE INTO session VALUES ('narrowed', %Q)",
			      words->str + strlen(", "));
}

/* From what is left of the waits. */
static int derive_again(sqlite3 *db, struct error *err)
{
	g_autoptr(OffCpuStore) store = off_cpu_store_new();
	int rc = off_cpu_read_rows(store, db, err);

	if (rc == 0)
		rc = off_cpu_write_groups(store, db, err);
	return rc < 0 ? rc : derive_stack_time(store, db, err);
}

bool filter_narrows(const struct model_filter *filter)
{
	return filter_chooses_threads(filter) || filter_cuts_time(filter);
}

int model_narrow(struct model *model, const struct model_filter *filter, struct error *err)
{
	int rc;

	if (!filter || !filter_narrows(filter))
		return 0;
	model->is_narrowed = true;
	rc = model_complete(model, err);
	if (rc == 0)
		rc = sql_run(model->db, "SAVEPOINT narrowing", err);
	if (rc == 0)
		rc = choose_threads(model->db, filter, err);
	if (rc == 0)
		rc = spans_install(model->db, filter, err);
	if (rc == 0)
		rc = shadow_all(model->db, filter_cuts_time(filter), err);
	if (rc == 0)
		rc = describe(model->db, filter, err);
	if (rc == 0 && filter_cuts_time(filter))
		rc = derive_again(model->db, err);
	return rc < 0 ? rc : sql_run(model->db, "RELEASE narrowing", err);
}
