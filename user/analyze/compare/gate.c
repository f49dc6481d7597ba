#include "analyze/compare/gate.h"

#include <errno.h>

#define REMEDY "or compare without --fail-above"

/* Why a run is not whole, or no row. Lost events leave the totals exact, and so are not here. */
static const char flaw_sql[] =
	"SELECT 'is still being recorded' FROM session WHERE key = 'live' AND value"
	" UNION ALL SELECT 'is cut short or damaged (' || what || ')' FROM losses WHERE what IN"
	" ('cut_short', 'ended_early', 'keeper', 'aged_out', 'damaged_chunks', 'unknown_records',"
	"  'trace files cut short', 'trace files with a hole')"
	" UNION ALL SELECT 'is empty: no thread ran in it, and no range ended' WHERE NOT EXISTS ("
	"  SELECT 1 FROM thread WHERE running_ns + runnable_ns + waiting_ns > 0"
	"  UNION ALL SELECT 1 FROM mark WHERE end_ns > start_ns"
	"  UNION ALL SELECT 1 FROM syscall WHERE end_ns > start_ns)";

static const char kind_sql[] =
	"SELECT CASE"
	" WHEN EXISTS (SELECT 1 FROM session WHERE key = 'mode' AND value = 'system')"
	"  THEN 'a recording of the whole machine'"
	" WHEN EXISTS (SELECT 1 FROM thread WHERE running_ns NOT NULL) THEN 'a recording of a program'"
	" WHEN EXISTS (SELECT 1 FROM session WHERE key = 'trace') THEN 'a trace'"
	" ELSE 'a database of msprof' END";

/* Only for runs without threads' times, as two short recordings may share no sample by chance. */
static const char disjoint_sql[] =
	"SELECT max(base_count > 0) AND max(new_count > 0) AND NOT max(base_count AND new_count)"
	" AND NOT EXISTS (SELECT 1 FROM paired WHERE section = 'overall' AND name = 'running')"
	" FROM paired WHERE section != 'overall'";

static int check_whole(struct model *run, struct error *err)
{
	g_autoptr(sqlite3_stmt) flaws = NULL;
	int rc = sql_prepare(run->db, flaw_sql, &flaws, err);

	if (rc >= 0 && (rc = sql_step(flaws, err)) > 0)
		return fail(err, -ENODATA, "%s %s; give a whole run, " REMEDY, run->input,
			    sql_column_text(flaws, 0));
	return rc;
}

static int check_comparable(struct model *current, struct model *base, struct error *err)
{
	g_autofree char *new_kind = sql_text(current->db, kind_sql);
	g_autofree char *base_kind = sql_text(base->db, kind_sql);
	const int new_status = (int)model_int(current->db, "exit_status", -1);
	const int base_status = (int)model_int(base->db, "exit_status", -1);

	if (g_strcmp0(new_kind, base_kind) != 0)
		return fail(err, -EINVAL,
			    "the runs are not comparable: the new one is %s, and the baseline %s;"
			    " record both in the same way, " REMEDY,
			    new_kind, base_kind);
	if (new_status >= 0 && base_status >= 0 && new_status != base_status)
		return fail(err, -EINVAL,
			    "the runs are not comparable: the app ended with status %d, and with %d"
			    " in the baseline; give two that ended alike, " REMEDY,
			    new_status, base_status);
	if (sql_int(current->db, disjoint_sql, 0))
		return fail(err, -EINVAL,
			    "the runs are not comparable: no range has the same name in both;"
			    " match them with --op_name_map, " REMEDY);
	if (!sql_int(current->db,
		     "SELECT 1 FROM judged WHERE section NOT IN ('waits', 'locks', 'syscalls')", 0))
		return fail(err, -EINVAL,
			    "the chosen sections hold nothing that --fail-above judges;"
			    " add --enable_profiling_compare");
	return 0;
}

int gate_judge(struct model *current, struct model *base, struct error *err)
{
	g_autoptr(sqlite3_stmt) regressions = NULL;
	int rc = check_whole(base, err);

	if (rc >= 0)
		rc = check_whole(current, err);
	if (rc >= 0)
		rc = check_comparable(current, base, err);
	if (rc >= 0)
		rc = sql_prepare(current->db, "SELECT 1 FROM judged WHERE regression", &regressions,
				 err);
	return rc < 0 ? rc : sql_step(regressions, err);
}
