#include "model/derive/timeline.h"

#include <string.h>

#include "base/clock.h"

/* A year. A longer interval is nonsense, and would take for ever to split. */
#define MAX_INTERVAL_NS (366 * 86400 * NS_PER_S)

static int state_of(struct timeline *timeline, const char *kind)
{
	GPtrArray *names = timeline->state_names;
	guint index;

	if (g_ptr_array_find_with_equal_func(names, kind, g_str_equal, &index))
		return index == STATE_RUNNING ? STATE_OTHER : (int)index;
	if (names->len == MAX_STATES || !*kind)
		return STATE_OTHER;
	g_ptr_array_add(names, g_strdup(kind));
	return (int)names->len - 1;
}

static void observe(struct timeline *timeline, int state, int64_t time, int64_t stack,
		    int64_t weight)
{
	struct observation observation = { time, (uint32_t)stack, (float)weight };

	if (weight > 0)
		g_array_append_val(timeline->observations[state], observation);
}

static void add_stretch(struct timeline *timeline, struct stretch stretch)
{
	GArray *stretches = timeline->stretches;

	if (stretches->len)
		stretch.start =
			MAX(stretch.start,
			    g_array_index(stretches, struct stretch, stretches->len - 1).end);
	if (stretch.end > stretch.start)
		g_array_append_val(stretches, stretch);
}

static void take_off_cpu(struct timeline *timeline, sqlite3_stmt *row)
{
	int64_t start = sqlite3_column_int64(row, 0), woken = sqlite3_column_int64(row, 1);
	int64_t end = sqlite3_column_int64(row, 2), stack = sqlite3_column_int64(row, 3);
	int state = state_of(timeline, sql_column_text(row, 4));
	int64_t queue_weight = sqlite3_column_int64(row, 7);
	bool listed = sqlite3_column_int(row, 5) || timeline->takes_all;

	if (listed)
		add_stretch(timeline, (struct stretch){ start, woken, stack, state });
	else /* A wait that stands for no others still shows where, if nothing else does. */
		observe(timeline, state, start, stack,
			sqlite3_column_int64(row, 6) ?: stack && woken > start);

	/* A preemption has a stack only if it was sampled, and then stands for those without. */
	if (listed && (stack || timeline->takes_all)) {
		add_stretch(timeline, (struct stretch){ woken, end, stack, STATE_RUNNABLE });
		if (queue_weight > 0)
			queue_weight = MAX(queue_weight - (end - woken), 1);
	}
	observe(timeline, STATE_RUNNABLE, start, stack, queue_weight);
}

static void take_sample(struct timeline *timeline, sqlite3_stmt *row)
{
	int64_t weight = sqlite3_column_int64(row, 2);

	observe(timeline, STATE_RUNNING, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
		MAX(weight, 1));
}

static void take_wait_total(struct timeline *timeline, sqlite3_stmt *row)
{
	struct wait_sum sum = {
		.time = sqlite3_column_int64(row, 0),
		.total = sqlite3_column_int64(row, 1),
		.unlisted = sqlite3_column_int64(row, 2),
		.state = state_of(timeline, sql_column_text(row, 3)),
	};

	if (sum.state != STATE_RUNNABLE && sum.total > 0 && sum.unlisted >= 0)
		g_array_append_val(timeline->wait_sums, sum);
}

guint timeline_stretch_after(const struct timeline *timeline, int64_t time)
{
	guint low = 0, high = timeline->stretches->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(timeline->stretches, struct stretch, middle).end > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* The part of [start, end) that is in stretches. Its `running` is the part that is not. */
static struct interval listed_in(const struct timeline *timeline, int64_t start, int64_t end)
{
	struct interval listed = { .start = start, .end = end };

	for (guint i = timeline_stretch_after(timeline, start); i < timeline->stretches->len; i++) {
		const struct stretch *stretch =
			&g_array_index(timeline->stretches, struct stretch, i);

		if (stretch->start >= end)
			break;
		*(stretch->state == STATE_RUNNABLE ? &listed.runnable : &listed.waiting) +=
			MIN(stretch->end, end) - MAX(stretch->start, start);
	}
	listed.running = end - start - listed.runnable - listed.waiting;
	return listed;
}

static int64_t take_part(int64_t *amount, int64_t listed_here, int64_t listed, int64_t free_here,
			 int64_t free_time)
{
	int64_t part = listed_here + share_of(*amount - listed, free_here, free_time);

	part = CLAMP(part, 0, *amount);
	*amount -= part;
	return part;
}

/* Seconds are taken off the front, each with its stretches and its share of the rest. */
static void take_interval(struct timeline *timeline, sqlite3_stmt *row)
{
	struct interval rest = {
		sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
		sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3),
		sqlite3_column_int64(row, 4), sqlite3_column_int64(row, 0),
	};
	struct interval listed = { 0 };

	if ((uint64_t)rest.end - (uint64_t)rest.start > MAX_INTERVAL_NS)
		return;
	if (rest.end - rest.start > NS_PER_S)
		listed = listed_in(timeline, rest.start, rest.end);
	while (rest.end - rest.start > NS_PER_S) {
		struct interval here = listed_in(timeline, rest.start, rest.start + NS_PER_S);
		struct interval piece = { here.start, here.end, .totals_from = INT64_MAX };

		piece.running = take_part(&rest.running, 0, 0, here.running, listed.running);
		piece.runnable = take_part(&rest.runnable, here.runnable, listed.runnable,
					   here.running, listed.running);
		piece.waiting = take_part(&rest.waiting, here.waiting, listed.waiting, here.running,
					  listed.running);
		g_array_append_val(timeline->intervals, piece);
		listed.running -= here.running;
		listed.runnable -= here.runnable;
		listed.waiting -= here.waiting;
		rest.start = here.end;
	}
	g_array_append_val(timeline->intervals, rest);
}

/* Intervals come last, as splitting them needs the stretches. */
static const struct {
	const char *sql;
	void (*take)(struct timeline *timeline, sqlite3_stmt *row);
} readers[] = {
	{ "SELECT start_ns, woken_ns, end_ns, stack_id, kind, listed, wait_weight_ns, "
	  "queue_weight_ns FROM off_cpu WHERE thread_id = ? ORDER BY start_ns",
	  take_off_cpu },
	{ "SELECT time_ns, stack_id, weight FROM sample WHERE thread_id = ? AND "
	  "event = 'cpu-clock' ORDER BY time_ns",
	  take_sample },
	{ "SELECT time_ns, total_ns, short_ns, kind FROM wait_total WHERE thread_id = ? "
	  "ORDER BY time_ns",
	  take_wait_total },
	{ "SELECT start_ns, end_ns, running_ns, runnable_ns, waiting_ns FROM thread_time "
	  "WHERE thread_id = ? ORDER BY start_ns",
	  take_interval },
};

int timeline_init(struct timeline *timeline, sqlite3 *db, struct error *err)
{
	int rc = 0;

	G_STATIC_ASSERT(G_N_ELEMENTS(readers) == G_N_ELEMENTS(timeline->queries));
	*timeline = (struct timeline){
		.intervals = g_array_new(false, false, sizeof(struct interval)),
		.stretches = g_array_new(false, false, sizeof(struct stretch)),
		.wait_sums = g_array_new(false, false, sizeof(struct wait_sum)),
		.state_names = g_ptr_array_new_with_free_func(g_free),
	};
	g_ptr_array_add(timeline->state_names, g_strdup("running"));
	g_ptr_array_add(timeline->state_names, g_strdup("runnable"));
	g_ptr_array_add(timeline->state_names, g_strdup("other"));
	for (int state = 0; state < MAX_STATES; state++)
		timeline->observations[state] =
			g_array_new(false, false, sizeof(struct observation));
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(readers); i++)
		rc = sql_prepare(db, readers[i].sql, &timeline->queries[i], err);
	return rc;
}

void timeline_clear(struct timeline *timeline)
{
	g_array_unref(timeline->intervals);
	g_array_unref(timeline->stretches);
	g_array_unref(timeline->wait_sums);
	g_ptr_array_unref(timeline->state_names);
	for (int state = 0; state < MAX_STATES; state++)
		g_array_unref(timeline->observations[state]);
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		sqlite3_finalize(timeline->queries[i]);
}

int timeline_read(struct timeline *timeline, int64_t thread_id, struct error *err)
{
	int rc = 0;

	timeline->thread_id = thread_id;
	g_array_set_size(timeline->intervals, 0);
	g_array_set_size(timeline->stretches, 0);
	g_array_set_size(timeline->wait_sums, 0);
	for (int state = 0; state < MAX_STATES; state++)
		g_array_set_size(timeline->observations[state], 0);
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(readers); i++) {
		sqlite3_bind_int64(timeline->queries[i], 1, thread_id);
		while ((rc = sql_step(timeline->queries[i], err)) > 0)
			readers[i].take(timeline, timeline->queries[i]);
	}
	return rc;
}
