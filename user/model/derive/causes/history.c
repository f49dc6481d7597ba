#include "model/derive/causes/history.h"

#include <string.h>

#include "base/clock.h"
#include "base/search.h"
#include "model/model.h"

/* Of running, between a timeout and the next try. */
#define LONGEST_RETRY_NS NS_PER_MS

int64_t history_time(sqlite3_stmt *row, int column)
{
	const int64_t time = sqlite3_column_int64(row, column);

	return CLAMP(time, 0, LAST_INSTANT);
}

struct thread_history *history_thread(const struct history *history, int64_t id)
{
	return g_hash_table_lookup(history->by_id, &id);
}

static int compare_first_fields(const void *a, const void *b)
{
	return compare_times(*(const int64_t *)a, *(const int64_t *)b);
}

void sort_by_time(GArray *array)
{
	g_array_sort(array, compare_first_fields);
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
static void check_waker(const struct history *history, struct stretch *wait)
{
	if (wait->woken_by == WOKEN_BY_THREAD &&
	    (!wait->waker || wait->waker == wait->thread ||
	     (wait->waker->process_id == wait->thread->process_id &&
	      call_tree_stack(&history->tree, wait->waker_stack).flags & STACK_TERMINATES)))
		wait->woken_by = WOKEN_BY_UNKNOWN;
	if (wait->woken_by != WOKEN_BY_THREAD)
		wait->waker = NULL;
	if (wait->woken_by != WOKEN_BY_OUTSIDER)
		wait->outsider_pid = wait->outsider_name = 0;
}

static void take_stretch(struct history *history, sqlite3_stmt *row)
{
	struct stretch stretch = {
		.thread = thread_in(history, row, 0),
		.start = history_time(row, 1),
		.is_listed = sqlite3_column_int(row, 4),
		.kind = g_quark_from_string(sql_column_text(row, 6)),
		.is_futex = sqlite3_column_int64(row, 7),
		.address =
			strcmp(sql_column_text(row, 6), "lock") ? 0 : sqlite3_column_int64(row, 7),
		.is_gil = sqlite3_column_int(row, 8),
		.stack = (uint32_t)sqlite3_column_int(row, 9),
		.waker_stack = (uint32_t)sqlite3_column_int(row, 10),
		.waker = thread_in(history, row, 11),
		.owner = thread_in(history, row, 12),
		.outsider_pid = (uint32_t)sqlite3_column_int(row, 13),
		.outsider_name = g_quark_from_string((const char *)sqlite3_column_text(row, 14)),
		.woken_by = sqlite3_column_int(row, 15),
		.wait_class = sqlite3_column_int(row, 16),
		.lock = (uint32_t)sqlite3_column_int(row, 17),
	};
	GArray *stretches = stretch.thread ? stretch.thread->stretches : NULL;

	if (!stretches)
		return;
	if (stretches->len)
		stretch.start =
			MAX(stretch.start, stretch_at(stretch.thread, stretches->len - 1)->end);
	stretch.woken = MAX(history_time(row, 2), stretch.start);
	stretch.settled = stretch.woken;
	stretch.end = MAX(history_time(row, 3), stretch.woken);
	stretch.weight = stretch.is_listed ? stretch.woken - stretch.start : history_time(row, 5);
	check_waker(history, &stretch);
	if (stretch.end > stretch.start)
		g_array_append_val(stretches, stretch);
}

static void take_sample(struct history *history, sqlite3_stmt *row)
{
	struct thread_history *thread = thread_in(history, row, 0);
	const struct sample sample = { history_time(row, 1), (uint32_t)sqlite3_column_int(row, 2) };

	if (thread)
		g_array_append_val(thread->samples, sample);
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
		guint wake_up;

		if (wait->woken == wait->start) {
			queued += wait->end - wait->start;
			continue;
		}
		wake_up = FIRST_ABOVE(thread->wake_ups, struct wake_up, time, wait->woken);
		if (retry && wait->woken_by == WOKEN_BY_TIMER &&
		    wait->wait_class >= WAIT_FOR_INPUT &&
		    (retry->woken_by == WOKEN_BY_THREAD || retry->woken_by == WOKEN_BY_OUTSIDER) &&
		    retry->start - wait->end - queued <= LONGEST_RETRY_NS && wait->stack &&
		    call_tree_stack(&history->tree, wait->stack).call ==
			    call_tree_stack(&history->tree, retry->stack).call &&
		    (wake_up == thread->wake_ups->len ||
		     g_array_index(thread->wake_ups, struct wake_up, wake_up).time >
			     retry->start)) {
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

int history_load(struct history *history, sqlite3 *db, struct error *err)
{
	g_autoptr(sqlite3_stmt) threads = NULL, stretches = NULL, samples = NULL;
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
		rc = sql_prepare_file(db, "model/derive/causes/stretches.sql", &stretches, err);
	if (rc == 0)
		rc = sql_prepare(db,
				 "SELECT thread_id, time_ns, stack_id FROM sample"
				 " WHERE event = 'cpu-clock' ORDER BY 1, 2",
				 &samples, err);
	if (rc == 0)
		rc = take_rows(history, threads, take_thread, err);
	if (rc == 0)
		rc = take_rows(history, stretches, take_stretch, err);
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
