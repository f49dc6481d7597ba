#include "record/sources/kupl/prof.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/output_file.h"
#include "output/escape.h"
#include "record/sources/kupl/messages.h"

#define START_LINE "============== start profile ============="
#define END_LINE "============== end profile ============="

enum table_column {
	PID,
	THREAD_NUMBER,
	MESSAGE_NUMBER,
	MESSAGE,
	SUM_MS,
	COUNT,
	MEAN,
	LONGEST,
	SHORTEST,
	PROCESSES
};

static int list_messages(sqlite3 *db, struct error *err)
{
	int rc = sql_run(db, "CREATE TEMP TABLE kupl_message (number INTEGER, name TEXT)", err);

	for (int i = 0; i < KUPL_MESSAGES && rc == 0; i++)
		rc = sql_run_format(db, err, "INSERT INTO kupl_message VALUES (%d, %Q)", i,
				    kupl_message_names[i]);
	return rc;
}

static void print_head(sqlite3_stmt *row)
{
	if (sqlite3_column_int(row, PROCESSES) > 1)
		log_result("KUPL in process %s:", sql_column_text(row, PID));
	log_result(START_LINE);
	log_result("%10s %7s %30s %18s %12s %15s %15s %15s", "thread_id", "msg_id", "msg",
		   "sum(ms)", "count", "avg(ns)", "max(ns)", "min(ns)");
}

static void print_row(sqlite3_stmt *row)
{
	log_result("%10d %7d %30s %18s %12s %15s %15s %15s", sqlite3_column_int(row, THREAD_NUMBER),
		   sqlite3_column_int(row, MESSAGE_NUMBER), sql_column_text(row, MESSAGE),
		   sql_column_text(row, SUM_MS), sql_column_text(row, COUNT),
		   sql_column_text(row, MEAN), sql_column_text(row, LONGEST),
		   sql_column_text(row, SHORTEST));
}

int kupl_print_tables(sqlite3 *db, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	g_autoptr(sqlite3_stmt) remarks = NULL;
	int64_t pid = 0;
	int rc = list_messages(db, err);

	if (rc == 0)
		rc = sql_prepare_file(db, "record/sources/kupl/table.sql", &rows, err);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		if (pid != sqlite3_column_int64(rows, PID)) {
			if (pid)
				log_result(END_LINE);
			print_head(rows);
			pid = sqlite3_column_int64(rows, PID);
		}
		print_row(rows);
	}
	if (rc < 0 || !pid)
		return rc;
	log_result(END_LINE);
	rc = sql_prepare_file(db, "record/sources/kupl/remarks.sql", &remarks, err);
	while (rc >= 0 && (rc = sql_step(remarks, err)) > 0)
		log_result("%s", sql_column_text(remarks, 0));
	return rc;
}

/* Times count from the session's start, as a viewer's doubles cannot hold them from the epoch. */
static int write_spans(FILE *out, void *spans, struct error *err)
{
	const char *separator = "";
	int rc;

	(void)fputs("{\"otherData\": {}, \"traceEvents\": [", out);
	for (; (rc = sql_step(spans, err)) > 0; separator = ",") {
		(void)fprintf(
			out,
			"%s\n{\"cat\": \"function\", \"ph\": \"X\", \"pid\": %d, \"tid\": %d, "
			"\"ts\": %.3f, \"dur\": %.3f, \"name\": ",
			separator, sqlite3_column_int(spans, 0), sqlite3_column_int(spans, 1),
			sqlite3_column_double(spans, 2), sqlite3_column_double(spans, 3));
		json_write_string(out, sql_column_text(spans, 4));
		if (sqlite3_column_type(spans, 5) != SQLITE_NULL) {
			(void)fputs(", \"args\": {\"task\": ", out);
			json_write_string(out, sql_column_text(spans, 5));
			(void)fputc('}', out);
		}
		(void)fputc('}', out);
	}
	(void)fputs("\n]}\n", out);
	return rc;
}

int kupl_write_trace(sqlite3 *db, int64_t process_id, const char *directory, struct error *err)
{
	g_autoptr(GDateTime) now = g_date_time_new_now_local();
	g_autofree char *stamp = g_date_time_format(now, "%F_%T");
	g_autofree char *name = NULL;
	g_autoptr(sqlite3_stmt) spans = NULL;
	struct output_target target;
	int rc = sql_prepare_file(db, "record/sources/kupl/spans.sql", &spans, err);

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
