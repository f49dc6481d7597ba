#include "export/stacks/profile.h"

static const char *const states_of_weight[] = {
	[WEIGHT_WALL] = "TRUE",
	[WEIGHT_CPU] = "state = 'running'",
	[WEIGHT_WAIT] = "state NOT IN ('running', 'runnable')",
};

int profile_walk(const struct export_request *request, stack_reader *stacks, profile_visitor *visit,
		 void *context, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_format(
		request->model->db, &rows, err,
		"SELECT t.pid, t.tid, coalesce(nullif(t.name, ''), '?'), state, stack_id, ns FROM ("
		"  SELECT thread_id, state, stack_id, sum(total_ns) AS ns FROM stack_time WHERE %s"
		"  GROUP BY +thread_id, stack_id, state HAVING ns > 0"
		") LEFT JOIN thread t ON t.id = thread_id ORDER BY ns DESC",
		states_of_weight[request->weight]);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct profile_row row = {
			.pid = sqlite3_column_int64(rows, 0),
			.tid = sqlite3_column_int64(rows, 1),
			.thread = sql_column_text(rows, 2),
			.state = sql_column_text(rows, 3),
			.frames = stack_reader_frames(stacks, sqlite3_column_int64(rows, 4)),
			.total_ns = sqlite3_column_int64(rows, 5),
		};

		visit(&row, context);
	}
	return rc < 0 ? rc : stack_reader_status(stacks, err);
}

char *profile_state_frame(const struct profile_row *row)
{
	return g_str_equal(row->state, "running") ? NULL : g_strdup_printf("[%s]", row->state);
}
