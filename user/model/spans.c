#include "model/spans.h"

#include <errno.h>

#include "model/bounds.h"
#include "model/span_list.h"
#include "model/state_clock.h"

static void kept_ns(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	const GArray *spans = sqlite3_user_data(context);
	int64_t kept = spans_length_until(spans, sqlite3_value_int64(args[1])) -
		       spans_length_until(spans, sqlite3_value_int64(args[0]));

	sqlite3_result_int64(context, MAX(kept, 0));
}

static void kept_at(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	int64_t instant = sqlite3_value_int64(args[0]);
	const struct span *span = span_nearest(sqlite3_user_data(context), instant);

	sqlite3_result_int(context, instant >= span->start && instant < span->end);
}

static void kept_from(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	int64_t instant = sqlite3_value_int64(args[0]);
	const struct span *span = span_nearest(sqlite3_user_data(context), instant);

	if (sqlite3_value_type(args[0]) != SQLITE_NULL)
		sqlite3_result_int64(context, CLAMP(instant, span->start, span->end));
}

static void kept_until(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	const GArray *spans = sqlite3_user_data(context);
	int64_t instant = sqlite3_value_int64(args[0]);
	const struct span *span = span_nearest(spans, instant);

	if (span->start >= instant && span != span_at(spans, 0))
		span--;
	if (sqlite3_value_type(args[0]) != SQLITE_NULL)
		sqlite3_result_int64(context, CLAMP(instant, span->start, span->end));
}

static void kept_span_at(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	const GArray *spans = sqlite3_user_data(context);
	guint index = span_after(spans, sqlite3_value_int64(args[0]));

	if (index < spans->len)
		sqlite3_result_int64(context, span_at(spans, index)->start);
}

static int install_functions(sqlite3 *db, GArray *spans, struct error *err)
{
	static const struct {
		const char *name;
		int arguments;
		void (*call)(sqlite3_context *context, int count, sqlite3_value **args);
	} functions[] = {
		{ "kept_ns", 2, kept_ns },	     { "kept_at", 1, kept_at },
		{ "kept_from", 1, kept_from },	     { "kept_until", 1, kept_until },
		{ "kept_span_at", 1, kept_span_at },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
		if (sqlite3_create_function_v2(db, functions[i].name, functions[i].arguments,
					       SQLITE_UTF8 | SQLITE_DETERMINISTIC,
					       g_array_ref(spans), functions[i].call, NULL, NULL,
					       (GDestroyNotify)g_array_unref) != SQLITE_OK)
			return sql_fail(db, err);
	return 0;
}

static int install_table(sqlite3 *db, const GArray *spans, struct error *err)
{
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_run(db, "CREATE TEMP TABLE kept_span (start_ns INTEGER PRIMARY KEY, end_ns)",
			 err);

	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO kept_span VALUES (?, ?)", &insert, err);
	for (guint i = 0; rc == 0 && i < spans->len; i++) {
		sqlite3_bind_int64(insert, 1, span_at(spans, i)->start);
		sqlite3_bind_int64(insert, 2, span_at(spans, i)->end);
		rc = sql_step(insert, err);
	}
	return rc;
}

static int install_interval(const struct state_clock *clock, const struct clock_interval *interval,
			    const GArray *spans, sqlite3_stmt *insert, struct error *err)
{
	int64_t split[CLOCK_STATES] = { 0 }, spread = 0;
	struct state_times kept;

	for (guint i = span_after(spans, interval->start);
	     i < spans->len && span_at(spans, i)->start < interval->end; i++)
		spread +=
			state_clock_split(clock, MAX(span_at(spans, i)->start, interval->start),
					  MIN(span_at(spans, i)->end, interval->end), split, NULL);
	kept = state_times_of(split);
	if (!state_times_sum(kept))
		return 0;
	sqlite3_bind_int64(insert, 1, interval->rowid);
	sqlite3_bind_int64(insert, 2, kept.running);
	sqlite3_bind_int64(insert, 3, kept.runnable);
	sqlite3_bind_int64(insert, 4, kept.waiting);
	sqlite3_bind_double(insert, 5,
			    (double)spread / (double)MAX(state_times_sum(interval->spread), 1));
	return sql_step(insert, err);
}

static int install_intervals(sqlite3 *db, const GArray *spans, struct error *err)
{
	g_autoptr(sqlite3_stmt) threads = NULL, insert = NULL;
	struct state_clock clock;
	int rc = state_clock_init(&clock, db, "main.", err);

	if (rc == 0)
		rc = sql_run(db,
			     "CREATE TEMP TABLE kept_time (id INTEGER PRIMARY KEY, running_ns,"
			     " runnable_ns, waiting_ns, share)",
			     err);
	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO kept_time VALUES (?, ?, ?, ?, ?)", &insert, err);
	if (rc == 0)
		rc = sql_prepare(db, "SELECT id FROM kept_thread", &threads, err);
	while (rc >= 0 && (rc = sql_step(threads, err)) > 0) {
		rc = state_clock_read(&clock, sqlite3_column_int64(threads, 0),
				      span_at(spans, 0)->start, span_at(spans, spans->len - 1)->end,
				      err);
		for (guint i = 0; rc == 0 && i < clock.intervals->len; i++)
			rc = install_interval(
				&clock, &g_array_index(clock.intervals, struct clock_interval, i),
				spans, insert, err);
	}
	state_clock_clear(&clock);
	return rc;
}

/* The chosen threads' own ranges, or if they have none of that name, anybody's. */
static int add_ranges(sqlite3 *db, const char *name, int64_t from, int64_t to, GArray *spans,
		      struct error *err)
{
	static const char sql[] =
		"WITH named AS (SELECT start_ns, end_ns, thread_id IN kept_thread AS own "
		"FROM main.mark WHERE kind = 'range' AND (name = ?1 OR name GLOB ?1)) "
		"SELECT start_ns, coalesce(end_ns, ?2) FROM named "
		"WHERE own IS (SELECT max(own) FROM named) ORDER BY start_ns";
	g_autoptr(sqlite3_stmt) ranges = NULL;
	bool found = false;
	int rc = sql_prepare(db, sql, &ranges, err);

	if (rc < 0)
		return rc;
	sqlite3_bind_text(ranges, 1, name, -1, SQLITE_STATIC);
	sqlite3_bind_int64(ranges, 2, to);
	while ((rc = sql_step(ranges, err)) > 0) {
		int64_t start = sqlite3_column_int64(ranges, 0);
		int64_t end = sqlite3_column_int64(ranges, 1);

		found = true;
		spans_add(spans, MAX(start, from), MIN(end, to));
	}
	if (rc == 0 && !found)
		return fail(err, -ENOENT,
			    "no range is named '%s'; `unspool report --view marks` lists them",
			    name);
	return rc;
}

/* A model may have been narrowed before it was saved. */
static int keep_covered(sqlite3 *db, GArray **spans, struct error *err)
{
	g_autoptr(GArray) wanted = NULL;
	g_autoptr(sqlite3_stmt) covered = NULL;
	int rc = sql_prepare(db, "SELECT start_ns, end_ns FROM main.covered_span ORDER BY 1",
			     &covered, err);

	while (rc >= 0 && (rc = sql_step(covered, err)) > 0) {
		int64_t start = sqlite3_column_int64(covered, 0);
		int64_t end = sqlite3_column_int64(covered, 1);

		if (!wanted) {
			wanted = *spans;
			*spans = g_array_new(false, false, sizeof(struct span));
		}
		for (guint i = span_after(wanted, start);
		     i < wanted->len && span_at(wanted, i)->start < end; i++)
			spans_add(*spans, MAX(start, span_at(wanted, i)->start),
				  MIN(end, span_at(wanted, i)->end));
	}
	return rc;
}

int spans_install(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct span));
	const struct span whole = { .start = model_int(db, "start_ns", 0),
				    .end = model_int(db, "end_ns", 0) };
	const struct span bounds = bounds_of(filter, whole);
	const int64_t from = bounds.start, to = bounds.end;
	int rc = 0;

	if (!filter_cuts_time(filter))
		spans_add(spans, INT64_MIN / 4, INT64_MAX / 2);
	else if (filter->range)
		rc = add_ranges(db, filter->range, from, to, spans, err);
	else
		spans_add(spans, from, to);
	if (rc == 0)
		rc = keep_covered(db, &spans, err);
	if (rc < 0)
		return rc;
	if (!spans->len)
		return bounds_refuse(filter, whole, err);
	rc = install_functions(db, spans, err);
	if (rc == 0 && filter_cuts_time(filter))
		rc = install_intervals(db, spans, err);
	return rc < 0 ? rc : install_table(db, spans, err);
}
