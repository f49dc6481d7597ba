#include "model/derive/derive.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/derive/steps.h"

/* Only a recording has waits. On a small trace, their steps would take a tenth of the time. */
enum inputs {
	ANY,
	RECORDED
};

/* Loading raw/ has derived them already. */
static int derive_missing_roles(sqlite3 *db, struct error *err)
{
	return sql_int(db, "SELECT 1 FROM session WHERE key = 'runtimes'", 0)
		       ? 0
		       : derive_roles(db, err);
}

/* With no function, a step is the file model/derive/NAME.sql. Each builds on those above it. */
static const struct step {
	const char *name;
	int (*run)(sqlite3 *db, struct error *err);
	enum inputs inputs;
} steps[] = {
	{ "session", NULL, ANY },
	{ "stacks", derive_missing_stacks, ANY },
	{ "roles", derive_missing_roles, ANY },
	{ "stitch", derive_stitches, RECORDED },
	{ "sites", derive_sites, RECORDED },
	{ "region_names", NULL, RECORDED },
	{ "indexes", NULL, ANY },
	{ "threads", NULL, ANY },
	{ "extent", NULL, ANY },
	{ "processes", NULL, ANY },
	{ "aged_waits", NULL, RECORDED },
	{ "open_waits", NULL, RECORDED },
	{ "cut_waits", NULL, RECORDED },
	{ "futex_uses", NULL, RECORDED },
	{ "futex_kinds", NULL, RECORDED },
	{ "wakers", NULL, RECORDED },
	{ "stack_time", derive_stack_time, RECORDED },
	{ "lock_ids", NULL, RECORDED },
	{ "lock_names", NULL, RECORDED },
	{ "deadlocks", derive_deadlocks, RECORDED },
	{ "rank_waits", derive_rank_waits, RECORDED },
	{ "causes", derive_causes, RECORDED },
	{ "critical_path", derive_critical_path, RECORDED },
	{ "msprof_tables", derive_msprof_tables, ANY },
};

static int run_step(sqlite3 *db, const struct step *step, struct error *err)
{
	g_autofree char *file = g_strdup_printf("model/derive/%s.sql", step->name);
	int64_t start = clock_ns(CLOCK_MONOTONIC);
	int rc = step->run ? step->run(db, err) : sql_run_file(db, file, err);

	if (getenv("UNSPOOL_TIME_STEPS"))
		log_note("%8.1f ms  %s", (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_MS,
			 step->name);
	return rc;
}

int model_derive(sqlite3 *db, struct error *err)
{
	const bool is_imported = sql_int(db, "SELECT 1 FROM session WHERE key = 'importer'", 0);
	int rc = sql_run(db, "SAVEPOINT steps", err);

	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(steps); i++)
		if (steps[i].inputs == ANY || !is_imported)
			rc = run_step(db, &steps[i], err);
	return rc < 0 ? rc : sql_run(db, "RELEASE steps", err);
}
