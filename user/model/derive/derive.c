#include "model/derive/derive.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/derive/steps.h"

/* With no function, a step is the file model/derive/NAME.sql. Each builds on those above it. */
static const struct step {
	const char *name;
	int (*run)(sqlite3 *db, struct error *err);
} steps[] = {
	{ "session", NULL },
	{ "stacks", derive_missing_stacks },
	{ "roles", derive_roles },
	{ "stitch", derive_stitches },
	{ "sites", derive_sites },
	{ "region_names", NULL },
	{ "indexes", NULL },
	{ "threads", NULL },
	{ "extent", NULL },
	{ "processes", NULL },
	{ "aged_waits", NULL },
	{ "open_waits", NULL },
	{ "cut_waits", NULL },
	{ "futex_uses", NULL },
	{ "futex_kinds", NULL },
	{ "wakers", NULL },
	{ "stack_time", derive_stack_time },
	{ "lock_ids", NULL },
	{ "lock_names", NULL },
	{ "deadlocks", derive_deadlocks },
	{ "causes", derive_causes },
	{ "critical_path", derive_critical_path },
	{ "msprof_tables", derive_msprof_tables },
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
	int rc = sql_run(db, "SAVEPOINT steps", err);

	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(steps); i++)
		rc = run_step(db, &steps[i], err);
	return rc < 0 ? rc : sql_run(db, "RELEASE steps", err);
}
