#include "model/derive/timeline.h"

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

static void take_off_cpu(struct timeline *timeline, const struct off_cpu_row *row, int state)
{
	const struct off_cpu_group *group = off_cpu_group_of(timeline->store, row);
	const struct off_cpu_detail *detail = off_cpu_detail_of(timeline->store, row);
	const int64_t start = or_zero(row->start_ns), woken = or_zero(row->woken_ns);
	const int64_t end = or_zero(row->end_ns), stack = or_zero(group->stack_id);
	const bool listed = or_zero(group->listed);
	int64_t queue_weight = or_zero(detail->queue_weight_ns);

	if (listed)
		add_stretch(timeline, (struct stretch){ start, woken, stack, state });
	else /* With no weight it counts as 1 ns, so its stack is used only if there is no other. */
		observe(timeline, state, start, stack,
			or_zero(detail->wait_weight_ns) ?: stack && woken > start);

	/* A preemption has a stack only if it was sampled, and then stands for those without. */
	if (listed && stack) {
		add_stretch(timeline, (struct stretch){ woken, end, stack, STATE_RUNNABLE });
		if (queue_weight > 0)
			queue_weight = MAX(queue_weight - (end - woken), 1);
	}
	observe(timeline, STATE_RUNNABLE, start, stack, queue_weight);
}

static void read_off_cpu(struct timeline *timeline)
{
	struct off_cpu_thread *thread = off_cpu_thread(timeline->store, timeline->thread_id);
	const GArray *rows = thread ? off_cpu_sorted(thread) : NULL;
	const char *kind = NULL;
	int state = STATE_OTHER;

	for (guint i = 0; rows && i < rows->len; i++) {
		const struct off_cpu_row *row = off_cpu_row_at(rows, i);

		if (!row->group)
			continue;
		if (kind != off_cpu_group_of(timeline->store, row)->kind) {
			kind = off_cpu_group_of(timeline->store, row)->kind;
			state = state_clock_number(&timeline->clock, kind ?: "");
		}
		take_off_cpu(timeline, row, state);
	}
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
		.state = state_clock_number(&timeline->clock, sql_column_text(row, 3)),
	};

	if (sum.state != STATE_RUNNABLE && sum.total > 0 && sum.unlisted >= 0)
		g_array_append_val(timeline->wait_sums, sum);
}

static const struct {
	const char *sql;
	void (*take)(struct timeline *timeline, sqlite3_stmt *row);
} readers[] = {
	{ "SELECT time_ns, stack_id, weight FROM sample WHERE thread_id = ? AND "
	  "event = 'cpu-clock' ORDER BY time_ns",
	  take_sample },
	{ "SELECT time_ns, total_ns, short_ns, kind FROM wait_total WHERE thread_id = ? "
	  "ORDER BY time_ns",
	  take_wait_total },
};

int timeline_init(struct timeline *timeline, const struct off_cpu_store *store, sqlite3 *db,
		  struct error *err)
{
	int rc;

	G_STATIC_ASSERT(G_N_ELEMENTS(readers) == G_N_ELEMENTS(timeline->queries));
	*timeline = (struct timeline){
		.store = store,
		.stretches = g_array_new(false, false, sizeof(struct stretch)),
		.wait_sums = g_array_new(false, false, sizeof(struct wait_sum)),
	};
	rc = state_clock_init(&timeline->clock, db, "", err);
	for (int state = 0; state < MAX_STATES; state++)
		timeline->observations[state] =
			g_array_new(false, false, sizeof(struct observation));
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(readers); i++)
		rc = sql_prepare(db, readers[i].sql, &timeline->queries[i], err);
	return rc;
}

void timeline_clear(struct timeline *timeline)
{
	g_array_unref(timeline->stretches);
	g_array_unref(timeline->wait_sums);
	state_clock_clear(&timeline->clock);
	for (int state = 0; state < MAX_STATES; state++)
		g_array_unref(timeline->observations[state]);
	for (size_t i = 0; i < G_N_ELEMENTS(readers); i++)
		sqlite3_finalize(timeline->queries[i]);
}

int timeline_read(struct timeline *timeline, int64_t thread_id, struct error *err)
{
	int rc = 0;

	timeline->thread_id = thread_id;
	g_array_set_size(timeline->stretches, 0);
	g_array_set_size(timeline->wait_sums, 0);
	for (int state = 0; state < MAX_STATES; state++)
		g_array_set_size(timeline->observations[state], 0);
	read_off_cpu(timeline);
	for (size_t i = 0; rc == 0 && i < G_N_ELEMENTS(readers); i++) {
		sqlite3_bind_int64(timeline->queries[i], 1, thread_id);
		while ((rc = sql_step(timeline->queries[i], err)) > 0)
			readers[i].take(timeline, timeline->queries[i]);
	}
	return rc;
}
