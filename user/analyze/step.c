#include "analyze/step.h"

#include <errno.h>

#include "analyze/part.h"

static int find_step(struct model *model, int64_t number, struct model_filter *span,
		     struct error *err)
{
	g_autoptr(sqlite3_stmt) stmt = NULL;
	int rc = sql_prepare_format(
		model->db, &stmt, err,
		"SELECT min(start_ns) FILTER (WHERE number = %lld),"
		" max(end_ns) FILTER (WHERE number = %lld), min(number), max(number) FROM step",
		number, number);

	if (rc < 0 || (rc = sql_step(stmt, err)) < 0)
		return rc;
	if (sqlite3_column_type(stmt, 2) == SQLITE_NULL)
		return fail(err, -ENOENT,
			    "%s has no steps; mark them as ranges called \"step\" or \"step N\"",
			    model->input);
	if (sqlite3_column_type(stmt, 0) == SQLITE_NULL)
		return fail(err, -ENOENT, "%s has no step %lld; choose from %s to %s", model->input,
			    (long long)number, sql_column_text(stmt, 2), sql_column_text(stmt, 3));
	span->from_ns = sqlite3_column_int64(stmt, 0) - model_int(model->db, "start_ns", 0);
	span->to_ns = sqlite3_column_int64(stmt, 1) - model_int(model->db, "start_ns", 0);
	return 0;
}

int step_narrow(struct model *model, int64_t number, struct error *err)
{
	struct model_filter span = { 0 };
	int rc = parts_require(model, "steps", err);

	if (rc >= 0)
		rc = find_step(model, number, &span, err);
	if (rc >= 0)
		rc = model_narrow(model, &span, err);
	return rc < 0 ? rc
		      : sql_run_format(model->db, err, "DELETE FROM step WHERE number != %lld",
				       number);
}
