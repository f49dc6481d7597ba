#include "cli/collect_kupl.h"

#include <fcntl.h>
#include <unistd.h>

#include "analyze/view.h"
#include "base/json.h"
#include "base/log.h"
#include "base/output_file.h"
#include "record/sources/kupl/source.h"

#define START_LINE "============== start profile ============="
#define END_LINE "============== end profile ============="
#define ROW_FORMAT "%10s %7s %30s %18s %12s %15s %15s %15s"

/* The columns of the view's first section. */
enum {
	PID,
	THREAD_ID,
	MSG_ID,
	MSG,
	TOTAL_NS,
	COUNT,
	MEAN_NS,
	MAX_NS,
	MIN_NS
};

/* Times count from the session's start, as a viewer's doubles cannot hold them from the epoch. */
static const char spans_sql[] =
	"SELECT t.pid, t.tid, m.start_ns - (SELECT value FROM session WHERE key = 'start_ns'), "
	"m.end_ns - m.start_ns, upper(m.category), nullif(m.name, m.category) "
	"FROM mark m JOIN thread t ON t.id = m.thread_id "
	"WHERE m.source = 'kupl' AND t.process_id = ?1 ORDER BY m.start_ns, m.end_ns DESC";

static const char *cell(sqlite3_stmt *row, int column)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? "-" : sql_column_text(row, column);
}

static void print_row(sqlite3_stmt *row)
{
	/* Scripts split the table at blanks. */
	g_autofree char *name = g_strdelimit(g_strdup(cell(row, MSG)), " ", '_');
	char sum_ms[32] = "-";

	if (sqlite3_column_type(row, TOTAL_NS) != SQLITE_NULL)
		g_ascii_formatd(sum_ms, sizeof(sum_ms), "%.6f",
				sqlite3_column_double(row, TOTAL_NS) / 1e6);
	log_result(ROW_FORMAT, cell(row, THREAD_ID), cell(row, MSG_ID), name, sum_ms,
		   cell(row, COUNT), cell(row, MEAN_NS), cell(row, MAX_NS), cell(row, MIN_NS));
}

static int print_tables(struct model *model, struct error *err)
{
	const struct view *view = view_find("kupl");
	g_autoptr(sqlite3_stmt) rows = NULL;
	g_autoptr(sqlite3_stmt) remarks = NULL;
	struct document document;
	int rc = view_open(model, view, NULL, &document, err);
	int64_t processes = sql_int(model->db, "SELECT count(DISTINCT pid) FROM kupl_total", 0);
	int64_t pid = 0;

	if (rc == 0)
		rc = sql_prepare(model->db, view_find_section(view, "messages")->sql, &rows, err);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		if (pid != sqlite3_column_int64(rows, PID)) {
			if (pid)
				log_result(END_LINE);
			pid = sqlite3_column_int64(rows, PID);
			if (processes > 1)
				log_result("KUPL in process %s:", cell(rows, PID));
			log_result(START_LINE);
			log_result(ROW_FORMAT, "thread_id", "msg_id", "msg", "sum(ms)", "count",
				   "avg(ns)", "max(ns)", "min(ns)");
		}
		print_row(rows);
	}
	if (rc < 0 || !pid)
		return rc;
	log_result(END_LINE);
	rc = sql_prepare(model->db, view_find_section(view, "remarks")->sql, &remarks, err);
	while (rc >= 0 && (rc = sql_step(remarks, err)) > 0)
		log_result("%s", cell(remarks, 0));
	return rc;
}

static int write_spans(FILE *out, void *spans, struct error *err)
{
	struct json json = { .out = out };
	int rc;

	json_object(&json, NULL);
	json_literal(&json, "otherData", "{}");
	json_array(&json, "traceEvents");
	while ((rc = sql_step(spans, err)) > 0) {
		json_break_line(&json);
		json_object(&json, NULL);
		json_string(&json, "cat", "function");
		json_string(&json, "ph", "X");
		json_int(&json, "pid", sqlite3_column_int64(spans, 0));
		json_int(&json, "tid", sqlite3_column_int64(spans, 1));
		json_thousandths(&json, "ts", sqlite3_column_int64(spans, 2));
		json_thousandths(&json, "dur", sqlite3_column_int64(spans, 3));
		json_string(&json, "name", sql_column_text(spans, 4));
		if (sqlite3_column_type(spans, 5) != SQLITE_NULL) {
			json_object(&json, "args");
			json_string(&json, "task", sql_column_text(spans, 5));
			json_end(&json);
		}
		json_end(&json);
	}
	json_end(&json);
	json_end(&json);
	json_finish(&json);
	return rc;
}

static int write_trace(sqlite3 *db, int64_t process_id, const char *directory, struct error *err)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%F_%T");
	g_autofree char *name = NULL;
	g_autoptr(sqlite3_stmt) spans = NULL;
	struct output_target target;
	int rc = sql_prepare(db, spans_sql, &spans, err);

	if (rc < 0)
		return rc;
	sqlite3_bind_int64(spans, 1, process_id);
	rc = sql_step(spans, err);
	if (rc <= 0)
		return rc;
	name = g_strdup_printf("%s_ptrace_%d.json", stamp, sqlite3_column_int(spans, 0));
	sqlite3_reset(spans);
	target = (struct output_target){ output_directory(AT_FDCWD, directory, err), name, 0, 0 };
	if (target.dir_fd < 0)
		return target.dir_fd;
	rc = output_write(&target, write_spans, spans, err);
	close(target.dir_fd);
	if (rc == 0)
		log_result("KUPL trace: %s/%s", directory, name);
	return rc;
}

static void write_trace_or_warn(gpointer process_id, gpointer directory, gpointer db)
{
	struct error err;

	if (write_trace(db, (int64_t)GPOINTER_TO_SIZE(process_id), directory, &err))
		log_warning("no KUPL trace was written: %s. The session has the same spans: "
			    "unspool export --format json",
			    err.message);
}

int collect_report_kupl(const struct recording *recording, struct model *model, struct error *err)
{
	GHashTable *directories = kupl_trace_directories(recording);
	int rc = directories ? print_tables(model, err) : 0;

	if (directories && rc == 0)
		g_hash_table_foreach(directories, write_trace_or_warn, model->db);
	return rc;
}
