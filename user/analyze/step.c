#include "analyze/step.h"

#include <errno.h>

#include "analyze/part.h"

static int find_step(sqlite3 *db, int64_t number, struct model_filter *span, struct error *err)
{
	g_autoptr(sqlite3_stmt) stmt = NULL;
	int rc = sql_prepare_format(
		db, &stmt, err,
		"SELECT min(start_ns) FILTER (WHERE number = %lld),"
		" max(end_ns) FILTER (WHERE number = %lld), min(number), max(number) FROM step",
		number, number);

	if (rc < 0 || (rc = sql_step(stmt, err)) < 0)
		return rc;
	if (sqlite3_column_type(stmt, 2) == SQLITE_NULL)
		return fail(err, -ENOENT,
			    "%s has no steps; mark them as ranges called \"step\" or \"step N\"",
			    model_input(db));
	if (sqlite3_column_type(stmt, 0) == SQLITE_NULL)
		return fail(err, -ENOENT, "%s has no step %lld; choose from %s to %s",
			    model_input(db), (long long)number, sql_column_text(stmt, 2),
			    sql_column_text(stmt, 3));
	span->from_ns = sqlite3_column_int64(stmt, 0) - model_int(db, "start_ns", 0);
	span->to_ns = sqlite3_column_int64(stmt, 1) - model_int(db, "start_ns", 0);
	return 0;
}

int step_narrow(sqlite3 *db, int64_t number, struct error *err)
{
	struct model_filter span = { 0 };
	int rc = parts_require(db, "steps", err);

	if (rc >= 0)
		rc = find_step(db, number, &span, err);
	if (rc >= 0)
		rc = model_narrow(db, &span, err);
	return rc < 0 ? rc
		      : sql_run_format(db, err, "DELETE FROM step WHERE number != %lld", number);
}
