/*
 * Walks back from the end of the run. While a thread ran, it is the path. Where another thread
 * ended its wait, the path passes to that one, and at its birth to its creator. A wait that no
 * traced thread ended, such as a sleep, is itself on the path, unless it is a launcher's
 * polling for the end of what it started. From a wait for a rank, it passes to that rank.
 */
#include "model/derive/steps.h"
#include "model/model.h"

/* Handovers at one instant take no time, so only a cycle, such as a deadlock, makes this many. */
enum {
	MOST_INSTANT_HANDOVERS = 64
};

struct stretch {
	int64_t start_ns, woken_ns, end_ns;
	const char *kind;
	int64_t stack_id;
	int64_t cause_id; /* the thread that it waited for, or 0 */
	bool is_polling;  /* idle until a timer ended it */
};

/* The parts of a running step that were spent off the CPU, too briefly to be recorded. */
struct unlisted {
	double waiting, queued;
};

/* What the walk last learnt of a thread. */
struct visited {
	int64_t start_ns, creator_id;
	int64_t interval_ns; /* the start of the interval that `unlisted` is of */
	struct unlisted unlisted;
	int64_t stack_id; /* of its nearest sample on the path */
};

struct walk {
	sqlite3_stmt *thread, *stretch, *interval, *samples, *launched, *rank_wait, *insert;
	GHashTable *threads; /* struct visited by id */
	int64_t thread_id, now_ns;
	int64_t floor_ns; /* the end of the thread's last wait for a rank: no step goes past it */
	int handovers;	  /* since now_ns last changed */
	struct error *err;
};

/* Runs a query on the current thread and time. Returns 1 if it has a row. */
static int look_up(struct walk *walk, sqlite3_stmt *query)
{
	sqlite3_reset(query);
	sqlite3_bind_int64(query, 1, walk->thread_id);
	sqlite3_bind_int64(query, 2, walk->now_ns);
	return sql_step(query, walk->err);
}

static int visit(struct walk *walk, struct visited **thread)
{
	int rc;

	*thread = g_hash_table_lookup(walk->threads, GSIZE_TO_POINTER(walk->thread_id));
	if (*thread)
		return 1;
	rc = look_up(walk, walk->thread);
	if (rc <= 0)
		return rc;
	*thread = g_new(struct visited, 1);
	**thread = (struct visited){
		.start_ns = sqlite3_column_int64(walk->thread, 0),
		.creator_id = sqlite3_column_int64(walk->thread, 1),
		.interval_ns = INT64_MAX,
	};
	g_hash_table_insert(walk->threads, GSIZE_TO_POINTER(walk->thread_id), *thread);
	return 1;
}

/* Adds the step from start_ns until now, if there is any, and moves back to its start. */
static int step_back(struct walk *walk, int64_t start_ns, const char *state, int64_t stack_id,
		     const struct unlisted *unlisted)
{
	start_ns = MAX(start_ns, walk->floor_ns);
	if (start_ns >= walk->now_ns)
		return 0;
	sqlite3_bind_int64(walk->insert, 1, walk->thread_id);
	sqlite3_bind_int64(walk->insert, 2, start_ns);
	sqlite3_bind_int64(walk->insert, 3, walk->now_ns);
	sqlite3_bind_text(walk->insert, 4, state, -1, SQLITE_TRANSIENT);
	sql_bind_id(walk->insert, 5, stack_id);
	sqlite3_bind_double(walk->insert, 6, unlisted ? unlisted->waiting : 0);
	sqlite3_bind_double(walk->insert, 7, unlisted ? unlisted->queued : 0);
	walk->now_ns = start_ns;
	walk->handovers = 0;
	return sql_step(walk->insert, walk->err);
}

/* Each sample stands for the time nearest to it. */
static int run_back_in_interval(struct walk *walk, struct visited *thread, int64_t start_ns)
{
	int64_t later_ns = 0;
	int rc;

	sqlite3_reset(walk->samples);
	sqlite3_bind_int64(walk->samples, 3, start_ns);
	for (rc = look_up(walk, walk->samples); rc > 0; rc = sql_step(walk->samples, walk->err)) {
		int64_t time_ns = sqlite3_column_int64(walk->samples, 0);
		int64_t stack_id = sqlite3_column_int64(walk->samples, 1);

		if (later_ns && stack_id != thread->stack_id)
			rc = step_back(walk, time_ns + (later_ns - time_ns) / 2, "running",
				       thread->stack_id, &thread->unlisted);
		if (rc < 0)
			break;
		later_ns = time_ns;
		thread->stack_id = stack_id;
	}
	return rc < 0 ? rc
		      : step_back(walk, start_ns, "running", thread->stack_id, &thread->unlisted);
}

static struct unlisted read_unlisted(sqlite3_stmt *interval)
{
	double waiting = CLAMP(sqlite3_column_double(interval, 1), 0, 1);

	return (struct unlisted){ waiting,
				  CLAMP(sqlite3_column_double(interval, 2), 0, 1 - waiting) };
}

static int run_back(struct walk *walk, struct visited *thread, int64_t start_ns)
{
	int rc = 0;

	start_ns = MAX(start_ns, walk->floor_ns);
	while (rc >= 0 && walk->now_ns > start_ns) {
		if (walk->now_ns <= thread->interval_ns) {
			rc = look_up(walk, walk->interval);
			thread->interval_ns =
				rc > 0 ? sqlite3_column_int64(walk->interval, 0) : INT64_MIN;
			thread->unlisted =
				rc > 0 ? read_unlisted(walk->interval) : (struct unlisted){ 0 };
		}
		if (rc >= 0)
			rc = run_back_in_interval(walk, thread, MAX(start_ns, thread->interval_ns));
	}
	return rc;
}

static bool hand_over(struct walk *walk, int64_t thread_id)
{
	if (!thread_id || thread_id == walk->thread_id ||
	    walk->handovers++ == MOST_INSTANT_HANDOVERS)
		return false;
	walk->thread_id = thread_id;
	return true;
}

/* Returns 1 if the path has passed to a thread that ended during this sleep. */
static int leave_polling(struct walk *walk, const struct stretch *off)
{
	int64_t thread_id;
	int rc;

	sqlite3_reset(walk->launched);
	sqlite3_bind_int64(walk->launched, 3, off->start_ns);
	rc = look_up(walk, walk->launched);
	if (rc <= 0)
		return rc;
	thread_id = sqlite3_column_int64(walk->launched, 0);
	rc = step_back(walk, sqlite3_column_int64(walk->launched, 1), off->kind, off->stack_id,
		       NULL);
	return rc < 0 ? rc : hand_over(walk, thread_id);
}

static int cross_stretch(struct walk *walk, struct visited *thread)
{
	const struct stretch off = {
		.start_ns = sqlite3_column_int64(walk->stretch, 0),
		.woken_ns = sqlite3_column_int64(walk->stretch, 1),
		.end_ns = sqlite3_column_int64(walk->stretch, 2),
		.kind = sql_column_text(walk->stretch, 3),
		.stack_id = sqlite3_column_int64(walk->stretch, 4),
		.cause_id = sqlite3_column_int64(walk->stretch, 5),
		.is_polling = sqlite3_column_int(walk->stretch, 6),
	};
	int rc = run_back(walk, thread, off.end_ns);

	if (rc >= 0)
		rc = step_back(walk, MAX(off.woken_ns, off.start_ns), "runnable", off.stack_id,
			       NULL);
	if (rc < 0 || walk->now_ns <= walk->floor_ns)
		return rc;
	if (walk->now_ns == off.woken_ns && off.woken_ns > off.start_ns &&
	    hand_over(walk, off.cause_id))
		return rc;
	if (off.is_polling && (rc = leave_polling(walk, &off)) != 0)
		return rc;
	return step_back(walk, off.start_ns, off.kind, off.stack_id, NULL);
}

/* Returns 1 if the thread is waiting for a rank, and the path has passed to that one. */
static int pass_to_late_rank(struct walk *walk)
{
	const int rc = look_up(walk, walk->rank_wait);
	const int64_t end_ns = rc > 0 ? sqlite3_column_int64(walk->rank_wait, 0) : INT64_MIN;

	walk->floor_ns = end_ns < walk->now_ns ? end_ns : INT64_MIN;
	if (rc <= 0 || end_ns < walk->now_ns)
		return MIN(rc, 0);
	return hand_over(walk, sqlite3_column_int64(walk->rank_wait, 1));
}

/* Returns 1 while there is further to go. */
static int walk_on(struct walk *walk)
{
	struct visited *thread;
	int rc = visit(walk, &thread);

	if (rc <= 0)
		return rc;
	rc = pass_to_late_rank(walk);
	if (rc != 0)
		return rc;
	rc = look_up(walk, walk->stretch);
	if (rc > 0) {
		rc = cross_stretch(walk, thread);
		return rc < 0 ? rc : 1;
	}
	if (rc == 0)
		rc = run_back(walk, thread, thread->start_ns);
	return rc < 0 ? rc : walk->now_ns == walk->floor_ns || hand_over(walk, thread->creator_id);
}

static int prepare(sqlite3 *db, struct walk *walk, struct error *err)
{
	const struct {
		sqlite3_stmt **stmt;
		const char *sql;
	} queries[] = {
		{ &walk->thread,
		  "SELECT start_ns, creator_id FROM thread WHERE id = ?1 AND start_ns <= ?2" },
		{ &walk->stretch,
		  "SELECT start_ns, coalesce(woken_ns, start_ns), end_ns, kind, stack_id,"
		  " CASE WHEN unfinished OR waker_kind IS NULL THEN owner_id ELSE waker_id END,"
		  " waker_kind IN ('timer', 'interrupt') AND EXISTS (SELECT 1 FROM idle_wait i WHERE i.thread_id = ?1"
		  "  AND i.state = o.kind AND i.stack_id = coalesce(o.stack_id, 0))"
		  " FROM off_cpu o WHERE thread_id = ?1 AND start_ns < ?2 ORDER BY start_ns DESC LIMIT 1" },
		{ &walk->samples,
		  "SELECT time_ns, stack_id FROM sample WHERE thread_id = ?1 AND time_ns < ?2"
		  " AND time_ns >= ?3 AND event = 'cpu-clock' ORDER BY time_ns DESC" },
		{ &walk->rank_wait,
		  "SELECT end_ns, late_id FROM rank_wait WHERE thread_id = ?1 AND start_ns < ?2"
		  " ORDER BY start_ns DESC LIMIT 1" },
		{ &walk->insert, "INSERT INTO path_step VALUES (?, ?, ?, ?, ?, ?, ?)" },
	};
	int rc = sql_prepare_file(db, "model/derive/path_interval.sql", &walk->interval, err);

	if (rc == 0)
		rc = sql_prepare_file(db, "model/derive/path_launched.sql", &walk->launched, err);
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(queries); i++)
		rc = sql_prepare(db, queries[i].sql, queries[i].stmt, err);
	return rc;
}

static int find_end(sqlite3 *db, struct walk *walk, struct error *err)
{
	g_autoptr(sqlite3_stmt) end = NULL;
	int rc = sql_prepare_file(db, "model/derive/path_end.sql", &end, err);

	if (rc == 0)
		rc = sql_step(end, err);
	if (rc > 0) {
		walk->thread_id = sqlite3_column_int64(end, 0);
		walk->now_ns = sqlite3_column_int64(end, 1);
	}
	return rc;
}

int derive_critical_path(sqlite3 *db, struct error *err)
{
	struct walk walk = { .threads = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			     .err = err };
	int rc = prepare(db, &walk, err);

	if (rc == 0)
		rc = find_end(db, &walk, err);
	while (rc > 0)
		rc = walk_on(&walk);
	sqlite3_finalize(walk.thread);
	sqlite3_finalize(walk.stretch);
	sqlite3_finalize(walk.interval);
	sqlite3_finalize(walk.samples);
	sqlite3_finalize(walk.launched);
	sqlite3_finalize(walk.rank_wait);
	sqlite3_finalize(walk.insert);
	g_hash_table_unref(walk.threads);
	return rc;
}
