/* The part `concurrency`: a sweep over time, which SQL's window functions make slow. */
#include <math.h>

#include "analyze/parts/parts.h"

#define SHARES_PER_THREAD 1e6

struct sweep {
	sqlite3_stmt *insert;
	GArray *totals_ns; /* of double, by number of threads */
	int64_t since_ns, shares, alive;
	double cpus; /* an estimate may come to more */
};

/* A level of 1.25 counts as one thread for three quarters of the time, and two for the rest. */
static int add_level(struct sweep *sweep, int64_t end_ns, struct error *err)
{
	double threads = CLAMP((double)sweep->shares / SHARES_PER_THREAD, 0, sweep->cpus);
	double length_ns = (double)(end_ns - sweep->since_ns);
	guint whole = (guint)threads;

	g_array_set_size(sweep->totals_ns, MAX(sweep->totals_ns->len, whole + 2));
	g_array_index(sweep->totals_ns, double, whole) += length_ns * (whole + 1 - threads);
	g_array_index(sweep->totals_ns, double, whole + 1) += length_ns * (threads - whole);
	sqlite3_bind_int64(sweep->insert, 1, sweep->since_ns);
	sqlite3_bind_int64(sweep->insert, 2, end_ns);
	sqlite3_bind_double(sweep->insert, 3, threads);
	return sql_step(sweep->insert, err);
}

static int sweep_changes(sqlite3 *db, GArray *totals_ns, struct error *err)
{
	g_autoptr(sqlite3_stmt) changes = NULL;
	struct sweep sweep = { .totals_ns = totals_ns,
			       .cpus = (double)model_int(db, "cpus", INT_MAX) };
	int rc = sql_prepare_file(db, "analyze/parts/running_changes.sql", &changes, err);

	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO running_level VALUES (?, ?, ?)", &sweep.insert,
				 err);
	while (rc >= 0 && (rc = sql_step(changes, err)) > 0) {
		int64_t time_ns = sqlite3_column_int64(changes, 0);

		if (sweep.alive > 0 && time_ns > sweep.since_ns)
			rc = add_level(&sweep, time_ns, err);
		sweep.since_ns = time_ns;
		sweep.shares += sqlite3_column_int64(changes, 1);
		sweep.alive += sqlite3_column_int64(changes, 2);
	}
	sqlite3_finalize(sweep.insert);
	return rc;
}

int make_concurrency(sqlite3 *db, struct error *err)
{
	g_autoptr(GArray) totals_ns = g_array_new(FALSE, TRUE, sizeof(double));
	int rc = sql_run(db, "SAVEPOINT concurrency", err);

	if (rc == 0)
		rc = sweep_changes(db, totals_ns, err);
	for (guint threads = 0; rc == 0 && threads < totals_ns->len; threads++) {
		long long total_ns = llround(g_array_index(totals_ns, double, threads));

		if (total_ns > 0)
			rc = sql_run_format(db, err, "INSERT INTO concurrency VALUES (%u, %lld)",
					    threads, total_ns);
	}
	return rc < 0 ? rc : sql_run(db, "RELEASE concurrency", err);
}
