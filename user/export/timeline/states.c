/* A thread's own track: its waits, its time in the run queue, and what lies between them. */
#include "export/timeline/walk.h"

enum {
	THREAD,
	START,
	WOKEN,
	END,
	KIND,
	NAME,
	LISTED,
	STACK,
	WAKER,
	WAKER_STACK,
	FIRST_ARGUMENT
};

static const char off_cpu_sql[] =
	"SELECT thread_id, start_ns, woken_ns, end_ns, kind, coalesce(call, syscall, kind), listed,"
	"  stack_id, waker_id, waker_stack_id, kind,"
	"  CASE WHEN object IS NULL AND address THEN (SELECT v.name FROM thread t, variable v"
	"    WHERE t.id = thread_id AND v.process_id = t.process_id AND v.address = o.address)"
	"    ELSE object END AS object,"
	"  CASE WHEN address THEN printf('0x%x', address) END AS address, waker_tid,"
	"  coalesce(waker_name, nullif(waker_kind, 'thread')) AS waker,"
	"  CASE WHEN owner_id THEN (SELECT tid FROM thread WHERE id = owner_id) END AS owner_tid,"
	"  nullif(unfinished, 0) AS unfinished"
	" FROM off_cpu o ORDER BY thread_id, start_ns";

/* Whether waits that were too short to record fill over 1% of the time between recorded ones. */
static bool has_short_waits(const struct walked_thread *thread)
{
	const int64_t between_ns = thread->end_ns - thread->start_ns - thread->off_cpu_ns;

	return between_ns - thread->running_ns > between_ns / 100;
}

static void write_running(struct walk *walk, struct walked_thread *thread, int64_t until_ns)
{
	const struct slice slice = {
		.track = thread->track,
		.name = has_short_waits(thread) ? "running, with short waits" : "running",
		.category = "running",
		.start_ns = thread->written_to_ns,
		.end_ns = until_ns,
	};

	if (slice.end_ns <= slice.start_ns)
		return;
	if (thread->has_states)
		walk->sink->slice(walk->sink->context, &slice);
	thread->written_to_ns = until_ns;
}

static void write_wait(struct walk *walk, struct walked_thread *thread, sqlite3_stmt *row)
{
	struct slice wait = {
		.track = thread->track,
		.name = sql_column_text(row, NAME),
		.category = sqlite3_column_int(row, LISTED) ? "wait" : "short_wait",
		.start_ns = thread->written_to_ns,
		.end_ns = MAX(thread->written_to_ns, sqlite3_column_int64(row, WOKEN)),
		.stack_id = sqlite3_column_int64(row, STACK),
		.waker_stack_id = sqlite3_column_int64(row, WAKER_STACK),
	};

	for (int column = FIRST_ARGUMENT; column < sqlite3_column_count(row); column++)
		slice_add_column(&wait, row, column);
	walk->sink->slice(walk->sink->context, &wait);
	thread->written_to_ns = wait.end_ns;
}

static void visit_off_cpu(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	struct walked_thread *thread = walk_thread(walk, sqlite3_column_int64(row, THREAD));
	const struct walked_thread *waker = walk_thread(walk, sqlite3_column_int64(row, WAKER));
	struct slice queued = { .name = "runnable", .category = "runnable" };

	if (!thread)
		return;
	write_running(walk, thread, sqlite3_column_int64(row, START));
	if (g_str_equal(sql_column_text(row, KIND), "runnable"))
		queued.stack_id = sqlite3_column_int64(row, STACK);
	else
		write_wait(walk, thread, row);

	queued.track = thread->track;
	queued.start_ns = thread->written_to_ns;
	queued.end_ns = MAX(queued.start_ns, sqlite3_column_int64(row, END));
	queued.waker = waker ? waker->track : NULL;
	if (queued.end_ns > queued.start_ns || waker)
		walk->sink->slice(walk->sink->context, &queued);
	thread->written_to_ns = queued.end_ns;
}

static void add_off_cpu_time(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	struct walked_thread *thread = walk_thread(walk, sqlite3_column_int64(row, 0));

	if (thread)
		thread->off_cpu_ns += sqlite3_column_int64(row, 1);
}

/* Slices do not show short waits, so such a thread also gets a counter of how much it ran. */
static void visit_interval(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	struct walked_thread *thread = walk_thread(walk, sqlite3_column_int64(row, 0));

	if (!thread || !thread->has_states || !has_short_waits(thread))
		return;
	if (!thread->running_share) {
		const struct track *own = thread->track;
		g_autofree char *name =
			g_strdup_printf("%s %" G_GINT64_FORMAT " running", own->name, own->tid);

		thread->running_share =
			walk_add_track(walk, (struct track){ .process = own->process,
							     .thread = own,
							     .tid = own->tid,
							     .name = name,
							     .unit = "%" });
	}
	walk->sink->counter(walk->sink->context, thread->running_share,
			    sqlite3_column_int64(row, 1), sqlite3_column_double(row, 2));
}

int walk_states(struct walk *walk, struct error *err)
{
	int rc = walk_rows(walk, "SELECT thread_id, end_ns - start_ns FROM off_cpu",
			   add_off_cpu_time, NULL, err);

	if (rc == 0)
		rc = walk_rows(walk, off_cpu_sql, visit_off_cpu, NULL, err);
	if (rc == 0)
		rc = walk_rows(
			walk,
			"SELECT thread_id, start_ns,"
			"  round(100.0 * running_ns / (end_ns - start_ns), 1) FROM thread_time",
			visit_interval, NULL, err);
	for (guint i = 0; rc == 0 && i < walk->thread_list->len; i++) {
		struct walked_thread *thread = walk->thread_list->pdata[i];

		write_running(walk, thread, thread->end_ns);
		if (thread->running_share)
			walk->sink->counter(walk->sink->context, thread->running_share,
					    thread->end_ns, 0);
	}
	return rc;
}
