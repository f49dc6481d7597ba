#include "analyze/parts/state_clock.h"

struct stint {
	int64_t start, end;
	int64_t before; /* the length of all earlier ones */
};

static const int blended_states[] = { STATE_RUNNING, STATE_RUNNABLE, STATE_SHORT_WAITS };
#define BLENDED G_N_ELEMENTS(blended_states)

/* An interval's time outside stints. Its parts are known, but not their order. */
struct blend {
	struct stint span; /* `before` is the time in stints */
	int64_t length;
	int64_t parts[BLENDED], whole;
	int64_t earlier[BLENDED];
};

/* The last item that starts by then, of an array whose items begin with a stint; or NULL. */
static const void *last_begun(GArray *items, int64_t time)
{
	size_t size = g_array_get_element_size(items);
	guint low = 0, high = items->len;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (((const struct stint *)(items->data + middle * size))->start <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? items->data + (low - 1) * size : NULL;
}

static int64_t length_until(GArray *stints, int64_t time)
{
	const struct stint *stint = stints->len ? last_begun(stints, time) : NULL;

	return stint ? stint->before + MIN(time, stint->end) - stint->start : 0;
}

static void add_stint(GArray *stints, int64_t start, int64_t end)
{
	struct stint stint = { start, end, length_until(stints, INT64_MAX) };

	g_array_append_val(stints, stint);
}

/* Fills in each state's time in stints so far, and returns their sum. */
static int64_t read_stints(const struct state_clock *clock, int64_t time,
			   int64_t totals[CLOCK_STATES])
{
	int64_t sum = 0;

	for (int state = 0; state < CLOCK_STATES; state++) {
		totals[state] = length_until(clock->stints[state], time);
		sum += totals[state];
	}
	return sum;
}

static void add_blend(struct state_clock *clock, const struct interval *interval)
{
	const struct blend *last = last_begun(clock->blends, INT64_MAX);
	struct blend blend = { .span = { interval->start, interval->end, 0 } };
	int64_t first[CLOCK_STATES], final[CLOCK_STATES];
	int64_t exact, runnable, left_out;

	blend.span.before = read_stints(clock, interval->start, first);
	exact = read_stints(clock, interval->end, final) - blend.span.before;
	runnable = final[STATE_RUNNABLE] - first[STATE_RUNNABLE];
	left_out = final[STATE_LEFT_OUT] - first[STATE_LEFT_OUT];
	blend.length = MAX(interval->end - interval->start - exact, 0);
	blend.parts[0] = MAX(interval->running, 0);
	blend.parts[1] = MAX(interval->runnable - runnable, 0);
	blend.parts[2] = MAX(interval->waiting - (exact - runnable - left_out), 0);
	for (size_t i = 0; i < BLENDED; i++) {
		blend.whole += blend.parts[i];
		if (last)
			blend.earlier[i] = last->earlier[i] +
					   share_of(last->length, last->parts[i], last->whole);
	}
	g_array_append_val(clock->blends, blend);
}

int state_clock_init(struct state_clock *clock, sqlite3 *db, struct error *err)
{
	g_autoptr(sqlite3_stmt) gaps = NULL;
	int rc = timeline_init(&clock->timeline, db, err);

	clock->timeline.takes_all = true;
	for (int state = 0; state < CLOCK_STATES; state++)
		clock->stints[state] = g_array_new(false, false, sizeof(struct stint));
	clock->blends = g_array_new(false, false, sizeof(struct blend));
	if (rc == 0)
		rc = sql_prepare(
			db,
			"SELECT * FROM (SELECT lag(end_ns) OVER (ORDER BY start_ns) AS since_ns, "
			"start_ns FROM covered_span) WHERE since_ns < start_ns ORDER BY 1",
			&gaps, err);
	while (rc >= 0 && (rc = sql_step(gaps, err)) > 0)
		add_stint(clock->stints[STATE_LEFT_OUT], sqlite3_column_int64(gaps, 0),
			  sqlite3_column_int64(gaps, 1));
	return rc;
}

void state_clock_clear(struct state_clock *clock)
{
	timeline_clear(&clock->timeline);
	for (int state = 0; state < CLOCK_STATES; state++)
		g_array_unref(clock->stints[state]);
	g_array_unref(clock->blends);
}

int state_clock_read(struct state_clock *clock, int64_t thread_id, struct error *err)
{
	const struct timeline *timeline = &clock->timeline;
	int rc = timeline_read(&clock->timeline, thread_id, err);

	for (int state = 0; state < MAX_STATES; state++)
		g_array_set_size(clock->stints[state], 0);
	g_array_set_size(clock->blends, 0);
	for (guint i = 0; i < timeline->stretches->len; i++) {
		const struct stretch *stretch =
			&g_array_index(timeline->stretches, struct stretch, i);

		add_stint(clock->stints[stretch->state], stretch->start, stretch->end);
	}
	for (guint i = 0; i < timeline->intervals->len; i++)
		add_blend(clock, &g_array_index(timeline->intervals, struct interval, i));
	return rc;
}

/* The time in each state up to an instant. */
struct reading {
	int64_t totals[CLOCK_STATES];
	const struct blend *blend; /* NULL before the first */
	int64_t blended;	   /* how much of that has passed */
};

static void read_clock(const struct state_clock *clock, int64_t time, struct reading *reading)
{
	const struct blend *blend = last_begun(clock->blends, time);
	int64_t exact = read_stints(clock, time, reading->totals);

	reading->blend = blend;
	reading->blended = 0;
	if (!blend)
		return;
	reading->blended = time - blend->span.start - (exact - blend->span.before);
	reading->blended = CLAMP(reading->blended, 0, blend->length);
	for (size_t i = 0; i < BLENDED; i++)
		reading->totals[blended_states[i]] +=
			blend->earlier[i] +
			share_of(reading->blended, blend->parts[i], blend->whole);
}

/* No more can be wrong than the interval holds of short stretches off the CPU. */
static void charge(struct doubt *doubt, int64_t thread_id, const struct blend *blend,
		   int64_t length)
{
	if (!blend)
		return;
	if (doubt->thread_id != thread_id || doubt->interval_ns != blend->span.start)
		*doubt = (struct doubt){ doubt->total_ns, thread_id, blend->span.start,
					 blend->whole - blend->parts[0] };
	length = MIN(length, doubt->left_ns);
	doubt->left_ns -= length;
	doubt->total_ns += length;
}

void state_clock_split(const struct state_clock *clock, int64_t start, int64_t end,
		       int64_t split[CLOCK_STATES], struct doubt *doubt)
{
	int64_t thread_id = clock->timeline.thread_id;
	struct reading from, to;

	read_clock(clock, start, &from);
	read_clock(clock, end, &to);
	for (int state = 0; state < CLOCK_STATES; state++)
		split[state] = MAX(to.totals[state] - from.totals[state], 0);
	if (from.blend == to.blend) {
		charge(doubt, thread_id, to.blend, to.blended - from.blended);
		return;
	}
	charge(doubt, thread_id, from.blend, from.blend ? from.blend->length - from.blended : 0);
	charge(doubt, thread_id, to.blend, to.blended);
}

const char *state_clock_name(const struct state_clock *clock, int state)
{
	return state < MAX_STATES ? clock->timeline.state_names->pdata[state] : "short waits";
}
