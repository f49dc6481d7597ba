/* The rows of the timeline. */
#include "export/page/page.h"

enum {
	MAX_THREADS = 10000
};

int page_write_threads(struct page *page, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_format(
		page->model->db, &rows, err,
		"SELECT t.id, t.pid, t.tid, t.name, p.name, t.start_ns, t.end_ns, p.cmdline, t.process_id FROM ("
		"  SELECT * FROM thread ORDER BY running_ns DESC, end_ns - start_ns DESC LIMIT %d"
		") t LEFT JOIN process p ON p.id = t.process_id"
		" ORDER BY p.start_ns, p.id, t.tid != t.pid, t.start_ns, t.tid",
		MAX_THREADS);

	page_begin_list(page, "threads");
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const int64_t values[] = {
			sqlite3_column_int64(rows, 1),
			sqlite3_column_int64(rows, 2),
			page_string(page, sql_column_text(rows, 3)),
			page_string(page, sql_column_text(rows, 4)),
			page_time(page, sqlite3_column_int64(rows, 5)),
			page_time(page, sqlite3_column_int64(rows, 6)),
			page_string(page, sql_column_text(rows, 7)),
			sqlite3_column_int64(rows, 8),
		};

		page_write_row(page, values, G_N_ELEMENTS(values));
		g_hash_table_insert(page->thread_indexes,
				    GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)),
				    GINT_TO_POINTER(++page->thread_count));
	}
	json_end(&page->json);
	return rc;
}

/* How many threads share the last row; null if there is no such row. */
int page_write_other_threads(struct page *page, G_GNUC_UNUSED struct error *err)
{
	const int64_t all = sql_int(page->model->db, "SELECT count(*) FROM thread", 0);

	page_note_cut(page, "the busiest", page->thread_count, all,
		      "threads. The rest share a row");
	if (page->has_other_threads || all > page->thread_count)
		json_int(&page->json, "otherThreads", all - page->thread_count);
	else
		json_string(&page->json, "otherThreads", NULL);
	return 0;
}
