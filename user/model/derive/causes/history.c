#include "model/derive/causes/history.h"

#include <string.h>

#include "base/clock.h"
#include "base/search.h"
#include "model/model.h"

/* Of running, between a timeout and the next try. */
#define LONGEST_RETRY_NS NS_PER_MS

static int64_t limited(int64_t time)
{
	return CLAMP(time, 0, LAST_INSTANT);
}

int64_t history_time(sqlite3_stmt *row, int column)
{
	return limited(sqlite3_column_int64(row, column));
}

struct thread_history *history_thread(const struct history *history, int64_t id)
{
	return g_hash_table_lookup(history->by_id, &id);
}

static void free_thread(void *data)
{
	struct thread_history *thread = data;

	g_array_unref(thread->stretches);
	g_array_unref(thread->samples);
	g_array_unref(thread->wake_ups);
	g_free(thread);
}

/* A creator is older than its threads, so it is known by now, and no thread is its own ancestor. */
static void take_thread(struct history *history, sqlite3_stmt *row)
{
	struct thread_history *thread = g_new(struct thread_history, 1);

	*thread = (struct thread_history){
		.id = sqlite3_column_int64(row, 0),
		.process_id = sqlite3_column_int64(row, 1),
		.start = history_time(row, 2),
		.end = history_time(row, 3),
		.running = history_time(row, 4),
		.waiting = history_time(row, 5),
		.creator = history_thread(history, sqlite3_column_int64(row, 6)),
		.name = g_quark_from_string(sql_column_text(row, 7)),
		.has_exited = sqlite3_column_int(row, 8),
		.is_main = sqlite3_column_int(row, 9),
		.stretches = g_array_new(false, false, sizeof(struct stretch)),
		.samples = g_array_new(false, false, sizeof(struct sample)),
		.wake_ups = g_array_new(false, false, sizeof(struct wake_up)),
	};
	history->start = MIN(history->start, thread->start);
	history->end = MAX(history->end, thread->end);
	g_ptr_array_add(history->threads, thread);
	g_hash_table_insert(history->by_id, &thread->id, thread);
}

static struct thread_history *thread_in(const struct history *history, sqlite3_stmt *row,
					int column)
{
	return history_thread(history, sqlite3_column_int64(row, column));
}

/* A thread that ends its process wakes the others only to end them, which explains nothing. */
static void take_waker(const struct history *history, struct stretch *wait,
		       struct thread_history *waker)
{
	if (!waker || waker == wait->thread ||
	    (waker->process_id == wait->thread->process_id &&
	     call_tree_stack(&history->tree, wait->waker_stack).flags & STACK_TERMINATES))
		wait->woken_by = WOKEN_BY_UNKNOWN;
	else
		wait->waker = waker;
}

static enum waker waker_of_kind(const char *kind)
{
	static const char *const kinds[] = { [WOKEN_BY_THREAD] = "thread",
					     [WOKEN_BY_TIMER] = "timer",
					     [WOKEN_BY_INTERRUPT] = "interrupt" };

	for (enum waker waker = 0; kind && waker < G_N_ELEMENTS(kinds); waker++)
		if (g_strcmp0(kind, kinds[waker]) == 0)
			return waker;
	return WOKEN_BY_UNKNOWN;
}

/* What the stretches of a group have in common. */
static struct stretch pattern_of(const struct off_cpu_group *group, sqlite3_stmt *row)
{
	return (struct stretch){
		.is_listed = or_zero(group->listed),
		.kind = g_quark_from_string(group->kind ?: ""),
		.is_futex = or_zero(group->address),
		.address = g_strcmp0(group->kind, "lock") ? 0 : or_zero(group->address),
		.is_gil = g_strcmp0(group->call, "take_gil") == 0,
		.stack = (uint32_t)or_zero(group->stack_id),
		.woken_by = waker_of_kind(group->waker_kind),
		.wait_class = sqlite3_column_int(row, 1),
		.lock = (uint32_t)sqlite3_column_int(row, 2),
	};
}

/* `stretch` starts as its group's pattern. Returns whether it has any length. */
static bool fill_stretch(const struct history *history, struct stretch *stretch,
			 const struct off_cpu_row *row, const struct off_cpu_detail *detail,
			 int64_t earliest)
{
	stretch->start = MAX(limited(row->start_ns), earliest);
	stretch->woken = stretch->settled = MAX(limited(row->woken_ns), stretch->start);
	stretch->end = MAX(limited(row->end_ns), stretch->woken);
	stretch->weight = stretch->is_listed ? stretch->woken - stretch->start
					     : limited(detail->wait_weight_ns);
	stretch->waker_stack = (uint32_t)or_zero(detail->waker_stack_id);
	if (detail->owner_id != RECORD_NULL)
		stretch->owner = history_thread(history, detail->owner_id);
	if (stretch->woken_by == WOKEN_BY_THREAD && detail->waker_id == RECORD_NULL) {
		stretch->woken_by = WOKEN_BY_OUTSIDER;
		stretch->outsider_pid = (uint32_t)or_zero(detail->waker_pid);
		stretch->outsider_name = g_quark_from_string(detail->waker_name);
	} else if (stretch->woken_by == WOKEN_BY_THREAD) {
		take_waker(history, stretch, history_thread(history, detail->waker_id));
	}
	return stretch->end > stretch->start;
}

static void take_stretches(const struct history *history, struct thread_history *thread,
			   const struct off_cpu_store *store, const struct stretch *patterns)
{
	struct off_cpu_thread *stored = off_cpu_thread(store, thread->id);
	const GArray *rows = stored ? off_cpu_sorted(stored) : NULL;
	guint count = 0;

	g_array_set_size(thread->stretches, rows ? rows->len : 0);
	for (guint i = 0; rows && i < rows->len; i++) {
		const struct off_cpu_row *row = off_cpu_row_at(rows, i);
		struct stretch *stretch = stretch_at(thread, count);

		*stretch = patterns[row->group];
		stretch->thread = thread;
		count += row->group &&
			 fill_stretch(history, stretch, row, off_cpu_detail_of(store, row),
				      count ? stretch[-1].end : 0);
	}
	g_array_set_size(thread->stretches, count);
}

static int load_stretches(struct history *history, const struct off_cpu_store *store, sqlite3 *db,
			  struct error *err)
{
	const GPtrArray *groups = store->groups.members;
	g_autofree struct stretch *patterns = g_new0(struct stretch, groups->len);
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_file(db, "model/derive/causes/groups.sql", &rows, err);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const int64_t number = sqlite3_column_int64(rows, 0);

		patterns[number] = pattern_of(groups->pdata[number], rows);
	}
	for (guint i = 0; rc == 0 && i < history->threads->len; i++)
		take_stretches(history, history->threads->pdata[i], store, patterns);
	return rc;
}

static void take_sample(struct history *history, sqlite3_stmt *row)
{
	struct thread_history *thread = thread_in(history, row, 0);
	const struct sample sample = { history_time(row, 1), (uint32_t)sqlite3_column_int(row, 2) };

	if (thread)
		g_array_append_val(thread->samples, sample);
}

static bool wakes_between(const struct thread_history *thread, int64_t after, int64_t until)
{
	return FIRST_ABOVE(thread->wake_ups, struct wake_up, time, after) <
	       FIRST_ABOVE(thread->wake_ups, struct wake_up, time, until);
}

/*
 * A thread that times out and at once waits again at the same place is still waiting for the same
 * thing. So such a wait takes the waker of the retry that did not time out.
 */
static void join_retries(const struct history *history, struct thread_history *thread)
{
	const struct stretch *retry = NULL;
	int64_t queued = 0;

	for (guint i = thread->stretches->len; i-- > 0;) {
		struct stretch *wait = stretch_at(thread, i);

		if (wait->woken == wait->start) {
			queued += wait->end - wait->start;
			continue;
		}
		if (retry && wait->woken_by == WOKEN_BY_TIMER &&
		    wait->wait_class >= WAIT_FOR_INPUT &&
		    (retry->woken_by == WOKEN_BY_THREAD || retry->woken_by == WOKEN_BY_OUTSIDER) &&
		    retry->start - wait->end - queued <= LONGEST_RETRY_NS && wait->stack &&
		    call_tree_stack(&history->tree, wait->stack).call ==
			    call_tree_stack(&history->tree, retry->stack).call &&
		    !wakes_between(thread, wait->woken, retry->start)) {
			wait->settled = retry->settled;
			wait->woken_by = retry->woken_by;
			wait->waker = retry->waker;
			wait->waker_stack = retry->waker_stack;
			wait->outsider_pid = retry->outsider_pid;
			wait->outsider_name = retry->outsider_name;
		}
		retry = wait;
		queued = 0;
	}
}

static void gather_wake_ups(struct history *history)
{
	for (guint t = 0; t < history->threads->len; t++) {
		const struct thread_history *thread = history->threads->pdata[t];

		for (guint i = 0; i < thread->stretches->len; i++) {
			const struct stretch *wait = stretch_at(thread, i);
			const struct wake_up wake_up = { wait->woken, wait };

			if (wait->waker && wait->waker_stack)
				g_array_append_val(wait->waker->wake_ups, wake_up);
		}
	}
	for (guint t = 0; t < history->threads->len; t++)
		sort_by_time(((struct thread_history *)history->threads->pdata[t])->wake_ups);
}

static int take_rows(struct history *history, sqlite3_stmt *rows,
		     void (*take)(struct history *history, sqlite3_stmt *row), struct error *err)
{
	int rc;

	while ((rc = sql_step(rows, err)) > 0)
		take(history, rows);
	return rc;
}

int history_load(struct history *history, const struct off_cpu_store *store, sqlite3 *db,
		 struct error *err)
{
	g_autoptr(sqlite3_stmt) threads = NULL, samples = NULL;
	const int64_t period = model_int(db, "sample_period_ns", 10 * NS_PER_MS);
	int rc;

	*history = (struct history){
		.threads = g_ptr_array_new_with_free_func(free_thread),
		.by_id = g_hash_table_new(g_int64_hash, g_int64_equal),
		.start = LAST_INSTANT,
		.sample_period = CLAMP(period, 1000, 1000 * NS_PER_S),
		.running = g_quark_from_static_string("running"),
		.runnable = g_quark_from_static_string("runnable"),
	};
	rc = call_tree_load(&history->tree, db, err);
	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT id, process_id, start_ns, end_ns, running_ns, waiting_ns,"
			" creator_id, name, exited, tid = pid FROM thread WHERE start_ns IS NOT NULL"
			" ORDER BY start_ns, id",
			&threads, err);
	if (rc == 0)
		rc = sql_prepare(db,
				 "SELECT thread_id, time_ns, stack_id FROM sample"
				 " WHERE event = 'cpu-clock' ORDER BY 1, 2",
				 &samples, err);
	if (rc == 0)
		rc = take_rows(history, threads, take_thread, err);
	if (rc == 0)
		rc = load_stretches(history, store, db, err);
	if (rc == 0)
		rc = take_rows(history, samples, take_sample, err);
	gather_wake_ups(history);
	for (guint i = 0; i < history->threads->len; i++)
		join_retries(history, history->threads->pdata[i]);
	return rc;
}

void history_clear(struct history *history)
{
	call_tree_clear(&history->tree);
	g_hash_table_unref(history->by_id);
	g_ptr_array_unref(history->threads);
}
