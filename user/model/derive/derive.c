#include "model/derive/derive.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/log.h"
#include "model/derive/steps.h"
#include "model/off_cpu/table.h"
#include "model/off_cpu/values.h"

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

/*
 * With no function, a step is the file model/derive/NAME.sql. Each builds on those above it. From
 * "groups" on, SQL changes the columns that off_cpu_group has only there, and "regroup" follows.
 */
static const struct step {
	const char *name;
	enum inputs inputs;
	int (*run)(sqlite3 *db, struct error *err);
	int (*run_on_store)(struct off_cpu_store *store, sqlite3 *db, struct error *err);
} steps[] = {
	{ "session", ANY, NULL, NULL },
	{ "stacks", ANY, derive_missing_stacks, NULL },
	{ "roles", ANY, derive_missing_roles, NULL },
	{ "stitch", RECORDED, derive_stitches, NULL },
	{ "sites", RECORDED, derive_sites, NULL },
	{ "region_names", RECORDED, NULL, NULL },
	{ "indexes", ANY, NULL, NULL },
	{ "threads", ANY, NULL, NULL },
	{ "extent", ANY, NULL, NULL },
	{ "processes", ANY, NULL, NULL },
	{ "aged_waits", RECORDED, NULL, NULL },
	{ "open_waits", RECORDED, NULL, NULL },
	{ "cut_waits", RECORDED, NULL, NULL },
	{ "groups", RECORDED, NULL, off_cpu_write_groups },
	{ "futex_uses", RECORDED, NULL, NULL },
	{ "futex_kinds", RECORDED, NULL, NULL },
	{ "regroup", RECORDED, NULL, off_cpu_read_groups },
	{ "wakers", RECORDED, NULL, NULL },
	{ "stack_time", RECORDED, NULL, derive_stack_time },
	{ "lock_ids", RECORDED, NULL, NULL },
	{ "lock_names", RECORDED, NULL, NULL },
	{ "regroup", RECORDED, NULL, off_cpu_read_groups },
	{ "deadlocks", RECORDED, derive_deadlocks, NULL },
	{ "rank_waits", RECORDED, derive_rank_waits, NULL },
	{ "causes", RECORDED, NULL, derive_causes },
	{ "critical_path", RECORDED, derive_critical_path, NULL },
};

static void tell_time(const char *name, int64_t start)
{
	if (getenv("UNSPOOL_TIME_STEPS"))
		log_note("%8.1f ms  %s", (double)(clock_ns(CLOCK_MONOTONIC) - start) / NS_PER_MS,
			 name);
}

static int run_on_store(struct model *model, const struct step *step, struct error *err)
{
	int rc = 0;

	/* Loading raw/ has made one already. */
	if (!model->off_cpu) {
		model->off_cpu = off_cpu_store_new();
		rc = off_cpu_serve(model->off_cpu, model->db, err);
	}
	return rc < 0 ? rc : step->run_on_store(model->off_cpu, model->db, err);
}

static int run_step(struct model *model, const struct step *step, struct error *err)
{
	g_autofree char *file = g_strdup_printf("model/derive/%s.sql", step->name);
	const int64_t start = clock_ns(CLOCK_MONOTONIC);
	int rc;

	if (step->run_on_store)
		rc = run_on_store(model, step, err);
	else
		rc = step->run ? step->run(model->db, err) : sql_run_file(model->db, file, err);
	tell_time(step->name, start);
	return rc;
}

int model_derive(struct model *model, struct error *err)
{
	sqlite3 *db = model->db;
	const bool is_imported = sql_int(db, "SELECT 1 FROM session WHERE key = 'importer'", 0);
	int rc = sql_run(db, "SAVEPOINT steps", err);

	model->is_incomplete = true;
	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(steps); i++)
		if (steps[i].inputs == ANY || !is_imported)
			rc = run_step(model, &steps[i], err);
	return rc < 0 ? rc : sql_run(db, "RELEASE steps", err);
}

int model_complete(struct model *model, struct error *err)
{
	const int64_t start = clock_ns(CLOCK_MONOTONIC);
	int rc;

	if (!model->is_incomplete)
		return 0;
	rc = sql_run(model->db, "SAVEPOINT completion", err);
	if (rc == 0)
		rc = derive_msprof_tables(model->db, err);
	if (rc == 0 && model->off_cpu)
		rc = off_cpu_settle(model->db, err);
	if (rc < 0)
		return rc;
	g_clear_pointer(&model->off_cpu, off_cpu_store_free);
	model->is_incomplete = false;
	tell_time("completion", start);
	return sql_run(model->db, "RELEASE completion", err);
}
