#include "model/chosen_threads.h"

#include <errno.h>

/*
 * A cgroup is given by its path or that of an ancestor, by one name in that path, or by the name
 * that the view cgroups shows.
 */
static const char sql[] =
	"CREATE TEMP TABLE kept_thread (id INTEGER PRIMARY KEY);"
	"CREATE TEMP TABLE kept_process (id INTEGER PRIMARY KEY, pid INTEGER);"
	"CREATE TEMP TABLE wanted AS SELECT %Q AS thread, '[' || %Q || ']' AS pids, %Q AS process,"
	" rtrim(%Q, '/') AS cgroup;"
	"CREATE TEMP TABLE wanted_process AS SELECT p.id FROM main.process p, wanted w"
	" WHERE (w.process IS NULL OR p.name GLOB w.process OR p.cmdline GLOB w.process OR"
	"  w.process IN (p.name, p.cmdline))"
	" AND (w.cgroup IS NULL OR p.cgroup || '/' GLOB iif(w.cgroup GLOB '[^/]*', '*/', '') ||"
	"  w.cgroup || '/*' OR p.cgroup = w.cgroup OR p.cgroup IN (SELECT cgroup FROM main.service s"
	"  WHERE s.name GLOB w.cgroup OR s.name = w.cgroup OR s.container = w.cgroup));"
	"INSERT INTO kept_thread SELECT id FROM main.thread t, wanted w"
	" WHERE (w.pids IS NULL OR t.pid IN (SELECT value FROM wanted, json_each(pids)))"
	" AND (coalesce(w.process, w.cgroup) IS NULL OR t.process_id IN wanted_process)"
	" AND (w.thread IS NULL OR t.name GLOB w.thread OR w.thread IN (t.name, t.tid || ''));"
	"INSERT INTO kept_process SELECT id, pid FROM main.process, wanted w"
	" WHERE id IN (SELECT process_id FROM main.thread WHERE id IN kept_thread) OR"
	" (w.thread IS NULL AND id IN wanted_process AND"
	"  (w.pids IS NULL OR pid IN (SELECT value FROM wanted, json_each(pids))))";

static int explain_none(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	const bool has_process = sql_int(db, "SELECT 1 FROM wanted_process", 0);

	if (filter->process && !has_process)
		return fail(err, -ENOENT,
			    "no process%s matches '%s'; put * around a part of a command line, or "
			    "see `unspool report --view threads`",
			    filter->cgroup ? " of that cgroup" : "", filter->process);
	if (filter->cgroup && !has_process)
		return fail(err, -ENOENT,
			    "no cgroup matches '%s'; `unspool report --view cgroups` lists them",
			    filter->cgroup);
	if (filter->thread)
		return fail(err, -ENOENT,
			    "no thread%s matches '%s'; `unspool report --view threads` lists them",
			    filter->pids || filter->process || filter->cgroup ? " of that process"
									      : "",
			    filter->thread);
	return fail(err, -ENOENT,
		    "no %sprocess has pid %s; `unspool report --view threads` lists them",
		    filter->process || filter->cgroup ? "such " : "", filter->pids);
}

int choose_threads(sqlite3 *db, const struct model_filter *filter, struct error *err)
{
	int rc = sql_run_format(db, err, sql, filter->thread, filter->pids, filter->process,
				filter->cgroup);

	if (rc == 0 && filter_chooses_threads(filter) &&
	    !sql_int(db, "SELECT 1 FROM kept_thread UNION ALL SELECT 1 FROM kept_process", 0))
		return explain_none(db, filter, err);
	return rc < 0 ? rc : sql_run(db, "DROP TABLE wanted; DROP TABLE wanted_process", err);
}
