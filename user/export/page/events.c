/* The single events on the page's timeline: as many of the longest as there is room for. */
#include "export/page/page.h"

enum {
	MAX_WAITS = 50000,
	MAX_SAMPLES = 40000
};

#define COUNT_WAITS "SELECT sum(count) FROM off_cpu_group"
#define COUNT_SAMPLES "SELECT count(*) FROM sample WHERE event = 'cpu-clock'"

struct event_list {
	const char *name;
	const char *count_sql;
	const char *rows_sql; /* ?1 is the limit; a row starts with its thread and its start */
	int limit;
	const char *things; /* for the note that some are left out; NULL for all or none */
	void (*write)(struct page *page, sqlite3_stmt *row);
};

static int64_t column_time(const struct page *page, sqlite3_stmt *row, int column)
{
	return page_time(page, sqlite3_column_int64(row, column));
}

static int64_t column_string(struct page *page, sqlite3_stmt *row, int column)
{
	return page_string(page, sql_column_text(row, column));
}

static int64_t column_thread(const struct page *page, sqlite3_stmt *row, int column)
{
	return page_own_thread(page, sqlite3_column_int64(row, column));
}

static void write_wait(struct page *page, sqlite3_stmt *row)
{
	const int64_t start = column_time(page, row, 1);
	const int64_t woken = MAX(start, column_time(page, row, 2));
	const int64_t waker_stack_id = sqlite3_column_int64(row, 10);
	const int64_t values[] = {
		column_thread(page, row, 0),
		start,
		woken - start,
		MAX(0, column_time(page, row, 3) - woken),
		column_string(page, row, 4),
		column_string(page, row, 5),
		column_string(page, row, 6),
		stack_tree_add(&page->stacks, sqlite3_column_int64(row, 7)),
		column_thread(page, row, 8),
		column_thread(page, row, 8) < 0 ? column_string(page, row, 9) : 0,
		waker_stack_id ? stack_tree_add(&page->stacks, waker_stack_id) : -1,
		column_thread(page, row, 11),
		sqlite3_column_int(row, 12),
		column_string(page, row, 13),
		column_string(page, row, 14),
		sqlite3_column_int64(row, 15),
		sqlite3_column_int64(row, 16),
	};
	size_t count = G_N_ELEMENTS(values);

	/* The script takes the last four as 0 if they are left out. */
	while (count > G_N_ELEMENTS(values) - 4 && !values[count - 1])
		count--;
	if (values[0] >= 0)
		page_write_row(page, values, count);
}

static void write_stall(struct page *page, sqlite3_stmt *row)
{
	const int64_t values[] = {
		column_thread(page, row, 0),
		column_time(page, row, 1),
		column_time(page, row, 2) - column_time(page, row, 1),
		sqlite3_column_int64(row, 2) - sqlite3_column_int64(row, 1),
		sqlite3_column_int64(row, 3),
		column_string(page, row, 4),
		column_string(page, row, 5),
		column_string(page, row, 6),
		stack_tree_add(&page->stacks, sqlite3_column_int64(row, 7)),
		stack_tree_add(&page->stacks, sqlite3_column_int64(row, 8)),
	};

	if (values[0] >= 0)
		page_write_row(page, values, G_N_ELEMENTS(values));
}

static void write_mark(struct page *page, sqlite3_stmt *row)
{
	const int64_t start = column_time(page, row, 1);
	const int64_t values[] = {
		page_thread(page, sqlite3_column_int64(row, 0)),
		start,
		MAX(0, column_time(page, row, 2) - start),
		column_string(page, row, 3),
		column_string(page, row, 4),
	};

	page_write_row(page, values, G_N_ELEMENTS(values));
}

static void write_sample(struct page *page, sqlite3_stmt *row)
{
	const int64_t values[] = {
		column_thread(page, row, 0),
		column_time(page, row, 1),
		stack_tree_add(&page->stacks, sqlite3_column_int64(row, 2)),
		sqlite3_column_int64(row, 3),
	};

	if (values[0] >= 0)
		page_write_row(page, values, G_N_ELEMENTS(values));
}

static void write_path_step(struct page *page, sqlite3_stmt *row)
{
	const int64_t values[] = {
		page_thread(page, sqlite3_column_int64(row, 0)),
		column_time(page, row, 1),
		column_time(page, row, 2) - column_time(page, row, 1),
	};

	page_write_row(page, values, G_N_ELEMENTS(values));
}

/* Instants all have length 0, so ordering by start_ns % 1009 keeps some from all over the run. */
static const struct event_list lists[] = {
	{ "stalls", "SELECT count(*) FROM stall_row",
	  "SELECT thread_id, start_ns, end_ns, usual_ns, time_of_day, doing, cause, stack_id,"
	  "  cause_stack_id FROM stall_row ORDER BY length_ns DESC LIMIT ?1",
	  5000, "stalls", write_stall },
	{ "waits", COUNT_WAITS,
	  "SELECT o.thread_id, o.start_ns, o.woken_ns, o.end_ns, o.kind, coalesce(o.call, o.syscall),"
	  "  coalesce(o.object, v.name, '0x' || nullif(printf('%x', o.address), '0')), o.stack_id,"
	  "  o.waker_id, CASE o.waker_kind WHEN 'timer' THEN 'a timer'"
	  "    WHEN 'interrupt' THEN 'an interrupt' WHEN 'thread' THEN"
	  "    coalesce(o.waker_name, 'a thread') || coalesce(' (' || o.waker_tid || ')', '') END,"
	  "  o.waker_stack_id, o.owner_id,"
	  "  (o.unfinished IS TRUE) + 2 * (o.listed IS TRUE) + 4 * ((o.thread_id, o.kind,"
	  "    coalesce(o.stack_id, 0)) IN (SELECT thread_id, state, stack_id FROM idle_wait)),"
	  "  iif(o.as_syscall, o.syscall, NULL),"
	  "  l.kind || printf(' at 0x%x in %d', o.address, t.pid), o.wait_weight_ns, o.queue_weight_ns"
	  " FROM off_cpu o LEFT JOIN thread t ON t.id = o.thread_id"
	  " LEFT JOIN variable v ON v.process_id = t.process_id AND v.address = o.address"
	  " LEFT JOIN lock l ON o.kind = 'lock' AND l.process_id = t.process_id AND l.address = o.address"
	  " WHERE o.rowid IN (SELECT rowid FROM off_cpu ORDER BY end_ns - start_ns DESC LIMIT ?1)",
	  MAX_WAITS, "waits one by one. The rest colour the timeline by their share of the time",
	  write_wait },
	{ "marks", "SELECT (SELECT count(*) FROM mark) + (SELECT count(*) FROM parallel_region)",
	  "SELECT * FROM ("
	  "  SELECT thread_id, start_ns, CASE WHEN kind = 'instant' THEN start_ns"
	  "    ELSE coalesce(end_ns, 1 << 62) END AS end_ns, name,"
	  "    CASE WHEN end_ns IS NULL AND kind != 'instant' THEN 'never ended' ELSE domain END"
	  "  FROM mark UNION ALL"
	  "  SELECT thread_id, start_ns, end_ns, name, 'OpenMP region' FROM parallel_region"
	  ") ORDER BY end_ns - start_ns DESC, start_ns % 1009 LIMIT ?1",
	  30000, "marks on the timeline", write_mark },
	{ "path", "SELECT count(*) FROM path_step",
	  "SELECT thread_id, start_ns, end_ns FROM path_step ORDER BY end_ns - start_ns DESC LIMIT ?1",
	  15000, "steps of the critical path", write_path_step },
	{ "samples", COUNT_SAMPLES,
	  "SELECT thread_id, time_ns, stack_id, weight FROM sample WHERE event = 'cpu-clock' LIMIT ?1",
	  MAX_SAMPLES, NULL, write_sample },
};

static int write_list(struct page *page, const struct event_list *list, struct error *err)
{
	const int64_t count = sql_int(page->model->db, list->count_sql, 0);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(page->model->db, list->rows_sql, &rows, err);

	if (rc < 0)
		return rc;
	sqlite3_bind_int(rows, 1, count <= list->limit || list->things ? list->limit : 0);
	page_begin_list(page, list->name);
	while ((rc = sql_step(rows, err)) > 0)
		list->write(page, rows);
	json_end(&page->json);
	if (list->things)
		page_note_cut(page, "the longest", MIN(count, list->limit), count, list->things);
	return rc;
}

int page_write_events(struct page *page, struct error *err)
{
	sqlite3 *db = page->model->db;
	int rc = 0;

	json_bool(&page->json, "hasAllEvents",
		  sql_int(db, COUNT_WAITS, 0) <= MAX_WAITS &&
			  sql_int(db, COUNT_SAMPLES, 0) <= MAX_SAMPLES);
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(lists); i++)
		rc = write_list(page, &lists[i], err);
	return rc;
}
