/* The part `concurrency`: a sweep over time, which SQL's window functions make slow. */
#include <math.h>

#include "analyze/parts/parts.h"
#include "base/time_sort.h"

/*
 * Between its recorded stretches off the CPU, a thread counts for the share of that time which it
 * really ran. That is 1 unless it made waits too short to be recorded. Shares are in millionths, so
 * that their running sum is exact.
 */
#define SHARES_PER_THREAD 1e6

/* A moment at which the number of running threads changes, or the number alive. */
struct change {
	int64_t time_ns;
	int32_t shares, alive;
};

struct sweep {
	sqlite3_stmt *samples, *insert;
	int has_sample;	   /* the result of the last step of `samples` */
	GArray *totals_ns; /* of double, by number of threads */
	int64_t since_ns, shares, alive;
	double threads; /* when any was last alive */
	double cpus;	/* an estimate may come to more */
};

static void add_changes(GArray *changes, int64_t start_ns, int64_t end_ns, int32_t shares,
			int32_t alive)
{
	const struct change both[] = { { start_ns, shares, alive }, { end_ns, -shares, -alive } };

	g_array_append_vals(changes, both, G_N_ELEMENTS(both));
}

static int add_interval(GArray *changes, sqlite3_stmt *interval, sqlite3_stmt *pieces,
			struct error *err)
{
	const int64_t start_ns = sqlite3_column_int64(interval, 1);
	const int64_t end_ns = sqlite3_column_int64(interval, 2);
	const guint first = changes->len;
	double between_ns = sqlite3_column_double(interval, 3), share = 0;
	int rc;

	sqlite3_bind_int64(pieces, 1, sqlite3_column_int64(interval, 0));
	sqlite3_bind_int64(pieces, 2, start_ns);
	while ((rc = sql_step(pieces, err)) > 0) {
		const int64_t from = sqlite3_column_int64(pieces, 0);
		const int64_t to = sqlite3_column_int64(pieces, 1);

		between_ns -= (double)((uint64_t)to - (uint64_t)from);
		add_changes(changes, from, to, -1, 0);
	}
	if (between_ns > 0)
		share = SHARES_PER_THREAD * sqlite3_column_double(interval, 4) / between_ns;
	share = CLAMP(share, 0, SHARES_PER_THREAD);
	for (guint i = first; i < changes->len; i++)
		g_array_index(changes, struct change, i).shares *= (int32_t)share;
	add_changes(changes, start_ns, end_ns, (int32_t)share, 1);
	return rc;
}

static int read_changes(sqlite3 *db, GArray *changes, struct error *err)
{
	g_autoptr(sqlite3_stmt) intervals = NULL, pieces = NULL;
	int rc = sql_prepare(db,
			     "SELECT thread_id, start_ns, end_ns, end_ns - start_ns, running_ns"
			     " FROM thread_time WHERE running_ns IS NOT NULL",
			     &intervals, err);

	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT start_ns, end_ns FROM off_cpu_piece WHERE thread_id = ? AND interval_ns = ?",
			&pieces, err);
	while (rc >= 0 && (rc = sql_step(intervals, err)) > 0)
		rc = add_interval(changes, intervals, pieces, err);
	sort_by_time(changes);
	return rc;
}

/* Those before `end_ns` were taken at the level that the sweep is at. */
static int pass_samples(struct sweep *sweep, int64_t end_ns, struct error *err)
{
	while (sweep->has_sample > 0 && sqlite3_column_int64(sweep->samples, 0) < end_ns) {
		int rc = 0;

		sqlite3_bind_value(sweep->insert, 1, sqlite3_column_value(sweep->samples, 1));
		sqlite3_bind_value(sweep->insert, 2, sqlite3_column_value(sweep->samples, 2));
		if (sweep->threads < 1.5)
			rc = sql_step(sweep->insert, err);
		sweep->has_sample = rc ?: sql_step(sweep->samples, err);
	}
	return MIN(sweep->has_sample, 0);
}

/* A level of 1.25 counts as one thread for three quarters of the time, and two for the rest. */
static void add_level(struct sweep *sweep, int64_t end_ns)
{
	const double threads = CLAMP((double)sweep->shares / SHARES_PER_THREAD, 0, sweep->cpus);
	const double length_ns = (double)(end_ns - sweep->since_ns);
	const guint whole = (guint)threads;

	if (sweep->totals_ns->len < whole + 2)
		g_array_set_size(sweep->totals_ns, whole + 2);
	g_array_index(sweep->totals_ns, double, whole) += length_ns * (whole + 1 - threads);
	g_array_index(sweep->totals_ns, double, whole + 1) += length_ns * (threads - whole);
	sweep->threads = threads;
}

static int sweep_changes(sqlite3 *db, GArray *totals_ns, struct error *err)
{
	g_autoptr(GArray) changes = g_array_new(false, false, sizeof(struct change));
	struct sweep sweep = { .totals_ns = totals_ns,
			       .threads = INFINITY,
			       .cpus = (double)model_int(db, "cpus", INT_MAX) };
	int rc = read_changes(db, changes, err);

	if (rc == 0)
		rc = sql_prepare(db, "INSERT INTO lone_sample VALUES (?, ?)", &sweep.insert, err);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT time_ns, stack_id, weight FROM sample WHERE event = 'cpu-clock' ORDER BY 1",
			&sweep.samples, err);
	sweep.has_sample = rc ?: sql_step(sweep.samples, err);
	for (guint i = 0; rc == 0 && i < changes->len; i++) {
		const struct change *change = &g_array_index(changes, struct change, i);

		if (sweep.alive > 0 && change->time_ns > sweep.since_ns)
			add_level(&sweep, change->time_ns);
		rc = pass_samples(&sweep, change->time_ns, err);
		sweep.since_ns = change->time_ns;
		sweep.shares += change->shares;
		sweep.alive += change->alive;
	}
	rc = rc ?: pass_samples(&sweep, INT64_MAX, err);
	sqlite3_finalize(sweep.samples);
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
