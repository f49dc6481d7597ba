/* The single events on the page's timeline: as many of the longest as there is room for. */
#include "export/page/page.h"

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
		sqlite3_column_int(row, 13),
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
	{ "waits", "SELECT count(*) FROM off_cpu",
	  "SELECT o.thread_id, o.start_ns, o.woken_ns, o.end_ns, o.kind, coalesce(o.call, o.syscall),"
	  "  coalesce(o.object, v.name, '0x' || nullif(printf('%x', o.address), '0')), o.stack_id,"
	  "  o.waker_id, CASE o.waker_kind WHEN 'timer' THEN 'a timer'"
	  "    WHEN 'interrupt' THEN 'an interrupt' WHEN 'thread' THEN"
	  "    coalesce(o.waker_name, 'a thread') || coalesce(' (' || o.waker_tid || ')', '') END,"
	  "  o.waker_stack_id, o.owner_id, o.unfinished, (o.thread_id, o.kind, coalesce(o.stack_id, 0))"
	  "    IN (SELECT thread_id, state, stack_id FROM idle_wait)"
	  " FROM off_cpu o LEFT JOIN thread t ON t.id = o.thread_id"
	  " LEFT JOIN variable v ON v.process_id = t.process_id AND v.address = o.address"
	  " WHERE o.rowid IN (SELECT rowid FROM off_cpu ORDER BY end_ns - start_ns DESC LIMIT ?1)",
	  50000, "waits one by one. The rest colour the timeline by their share of the time",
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
	{ "samples", "SELECT count(*) FROM sample WHERE event = 'cpu-clock'",
	  "SELECT thread_id, time_ns, stack_id FROM sample WHERE event = 'cpu-clock' LIMIT ?1",
	  40000, NULL, write_sample },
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
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(lists); i++)
		rc = write_list(page, &lists[i], err);
	return rc;
}
