/*
 * Derives stack_time. In each interval, listed stretches count exactly, and what is left of each
 * state is spread over the stacks sampled in that state. No nanosecond is made or lost.
 */
#include <string.h>

#include "base/clock.h"
#include "base/search.h"
#include "model/derive/steps.h"
#include "model/derive/timeline.h"

#define RECENT_SLICES 12

struct interval {
	int64_t start, end;
	struct state_times times;
};

struct slice {
	int state;
	bool estimated;
	int64_t stack;
	int64_t start, end, total;
};

struct deriver {
	struct timeline timeline;
	sqlite3_stmt *intervals, *insert;
	GArray *slices; /* of the current interval */
	/*
	 * A wait is totalled in the interval where it ended, but may have begun in an earlier one.
	 * So intervals are taken from last to first, and time that does not fit is carried back.
	 */
	int64_t unplaced[MAX_STATES];
	guint sums_left;
	int usual_state; /* the kind with the largest total, in the last interval that had any */
};

static const struct observation *observation_at(const GArray *observations, guint index)
{
	return &g_array_index(observations, struct observation, index);
}

static guint first_from(const GArray *observations, int64_t time)
{
	return time == INT64_MIN ? 0
				 : FIRST_ABOVE(observations, struct observation, time, time - 1);
}

/* With no sample in the interval, the one before it and the one after it stand in. */
static void spread(struct deriver *deriver, const struct interval *interval, int state,
		   int64_t amount)
{
	const GArray *observations = deriver->timeline.observations[state];
	guint first = first_from(observations, interval->start);
	guint end = first_from(observations, interval->end);
	struct slice slice = { state, true, 0, interval->start, interval->end, amount };
	const bool own = first < end;
	int64_t weights = 0;

	if (amount <= 0)
		return;
	if (!own) {
		first -= first > 0;
		end += end < observations->len;
	}
	if (first == end)
		g_array_append_val(deriver->slices, slice);
	for (guint i = first; i < end; i++)
		weights += (int64_t)observation_at(observations, i)->weight;
	for (guint i = first; i < end; i++) {
		const struct observation *seen = observation_at(observations, i);

		slice.stack = seen->stack;
		slice.total = share_of(amount, (int64_t)seen->weight, weights);
		amount -= slice.total;
		weights -= (int64_t)seen->weight;
		if (own) {
			slice.start = MAX(seen->time - slice.total / 2, interval->start);
			slice.end = MIN(slice.start + slice.total, interval->end);
		}
		g_array_append_val(deriver->slices, slice);
	}
}

static int compare_slices(const void *left, const void *right)
{
	const struct slice *a = left, *b = right;

	if (a->state != b->state)
		return a->state - b->state;
	if (a->stack != b->stack)
		return a->stack < b->stack ? -1 : 1;
	return a->estimated - b->estimated;
}

static void merge_slice(struct slice *into, const struct slice *slice)
{
	into->start = MIN(into->start, slice->start);
	into->end = MAX(into->end, slice->end);
	into->total += slice->total;
}

/* A thread mostly waits where it just did. Merging here leaves little to be sorted. */
static void add_slice(GArray *slices, const struct slice *slice)
{
	for (guint back = 1; back <= MIN(slices->len, RECENT_SLICES); back++) {
		struct slice *recent = &g_array_index(slices, struct slice, slices->len - back);

		if (compare_slices(recent, slice) == 0) {
			merge_slice(recent, slice);
			return;
		}
	}
	g_array_append_vals(slices, slice, 1);
}

/* Takes the stretches' time out of `rest`. */
static void add_stretches(struct deriver *deriver, struct interval *rest)
{
	const struct timeline *timeline = &deriver->timeline;

	for (guint i = FIRST_ABOVE(timeline->stretches, struct stretch, end, rest->start);
	     i < timeline->stretches->len; i++) {
		const struct stretch *stretch =
			&g_array_index(timeline->stretches, struct stretch, i);
		int64_t *left = stretch->state == STATE_RUNNABLE ? &rest->times.runnable
								 : &rest->times.waiting;
		struct slice slice = {
			.state = stretch->state,
			.stack = stretch->stack,
			.start = MAX(stretch->start, rest->start),
			.end = MIN(stretch->end, rest->end),
		};

		if (stretch->start >= rest->end)
			break;
		slice.total = MIN(slice.end - slice.start, *left);
		*left -= slice.total;
		add_slice(deriver->slices, &slice);
	}
}

static void take_sums(struct deriver *deriver, int64_t from)
{
	int64_t longest = 0;

	for (; deriver->sums_left; deriver->sums_left--) {
		const struct wait_sum *sum = &g_array_index(
			deriver->timeline.wait_sums, struct wait_sum, deriver->sums_left - 1);

		if (sum->time < from)
			break;
		deriver->unplaced[sum->state] += sum->unlisted;
		if (sum->total > longest) {
			longest = sum->total;
			deriver->usual_state = sum->state;
		}
	}
}

/* -1 if there is none. */
static int least_unplaced(const struct deriver *deriver)
{
	int least = -1;

	for (int state = 0; state < MAX_STATES; state++)
		if (deriver->unplaced[state] > 0 &&
		    (least < 0 || deriver->unplaced[state] < deriver->unplaced[least]))
			least = state;
	return least;
}

/* The largest total is the likeliest to have begun earlier, so it is placed last. */
static void add_short_waits(struct deriver *deriver, const struct interval *rest)
{
	int64_t amounts[MAX_STATES] = { 0 }, left = rest->times.waiting;
	int state;

	while (left > 0 && (state = least_unplaced(deriver)) >= 0) {
		amounts[state] = MIN(deriver->unplaced[state], left);
		deriver->unplaced[state] -= amounts[state];
		left -= amounts[state];
	}
	/* A wait whose event was lost, or one that no total holds yet. */
	amounts[deriver->usual_state] += left;
	for (state = 0; state < MAX_STATES; state++)
		spread(deriver, rest, state, amounts[state]);
}

static int insert_slice(struct deriver *deriver, const struct interval *interval,
			struct slice *slice, struct error *err)
{
	sqlite3_stmt *insert = deriver->insert;

	if (slice->total <= 0)
		return 0;
	if (slice->end - slice->start < slice->total) {
		slice->end = MIN(slice->start + slice->total, interval->end);
		slice->start = MAX(slice->end - slice->total, interval->start);
	}
	sqlite3_bind_int64(insert, 1, deriver->timeline.thread_id);
	sqlite3_bind_int64(insert, 2, slice->start);
	sqlite3_bind_int64(insert, 3, slice->end);
	sqlite3_bind_text(insert, 4, state_clock_name(&deriver->timeline.clock, slice->state), -1,
			  SQLITE_STATIC);
	sql_bind_id(insert, 5, slice->stack);
	sqlite3_bind_int64(insert, 6, slice->total);
	sqlite3_bind_int(insert, 7, slice->estimated);
	return sql_step(insert, err);
}

static int insert_slices(struct deriver *deriver, const struct interval *interval,
			 struct error *err)
{
	struct slice *slices = (struct slice *)deriver->slices->data;
	const guint count = deriver->slices->len;
	int rc = 0;

	if (count)
		qsort(slices, count, sizeof(*slices), compare_slices);
	for (guint i = 0; rc == 0 && i < count;) {
		struct slice merged = slices[i];

		while (++i < count && compare_slices(&merged, &slices[i]) == 0)
			merge_slice(&merged, &slices[i]);
		rc = insert_slice(deriver, interval, &merged, err);
	}
	g_array_set_size(deriver->slices, 0);
	return rc;
}

static int derive_piece(struct deriver *deriver, struct interval rest, struct error *err)
{
	add_stretches(deriver, &rest);
	add_short_waits(deriver, &rest);
	spread(deriver, &rest, STATE_RUNNABLE, rest.times.runnable);
	spread(deriver, &rest, STATE_RUNNING, rest.times.running);
	return insert_slices(deriver, &rest, err);
}

/* An interval of more than a second is taken a second at a time, last first. */
static int derive_interval(struct deriver *deriver, sqlite3_stmt *row, struct error *err)
{
	struct state_clock *clock = &deriver->timeline.clock;
	const int64_t start = sqlite3_column_int64(row, 0);
	int64_t end = sqlite3_column_int64(row, 1);
	const struct state_times totals = { sqlite3_column_int64(row, 2),
					    sqlite3_column_int64(row, 3),
					    sqlite3_column_int64(row, 4) };
	int rc;

	if ((uint64_t)end - (uint64_t)start > MAX_INTERVAL_NS)
		return 0;
	take_sums(deriver, start);
	if (end - start <= NS_PER_S)
		return derive_piece(deriver, (struct interval){ start, end, totals }, err);
	rc = state_clock_read(clock, deriver->timeline.thread_id, start, end, err);
	while (rc == 0 && end > start) {
		const int64_t from = start + (end - start - 1) / NS_PER_S * NS_PER_S;
		int64_t split[CLOCK_STATES] = { 0 };

		state_clock_split(clock, from, end, split, NULL);
		rc = derive_piece(deriver, (struct interval){ from, end, state_times_of(split) },
				  err);
		end = from;
	}
	return rc;
}

static int derive_thread(struct deriver *deriver, int64_t thread_id, struct error *err)
{
	const struct timeline *timeline = &deriver->timeline;
	int rc = timeline_read(&deriver->timeline, thread_id, err);
	guint sums = timeline->wait_sums->len;

	memset(deriver->unplaced, 0, sizeof(deriver->unplaced));
	deriver->sums_left = sums;
	deriver->usual_state =
		sums ? g_array_index(timeline->wait_sums, struct wait_sum, sums - 1).state
		     : STATE_OTHER;
	sqlite3_bind_int64(deriver->intervals, 1, thread_id);
	while (rc >= 0 && (rc = sql_step(deriver->intervals, err)) > 0)
		rc = derive_interval(deriver, deriver->intervals, err);
	return rc;
}

/* Threads that have rows already, as from an importer, keep them. */
int derive_stack_time(struct off_cpu_store *store, sqlite3 *db, struct error *err)
{
	g_autoptr(GArray) slices = g_array_new(false, false, sizeof(struct slice));
	g_autoptr(sqlite3_stmt) threads = NULL;
	struct deriver deriver = { .slices = slices };
	int rc = timeline_init(&deriver.timeline, store, db, err);

	if (rc == 0)
		rc = sql_prepare(
			db,
			"INSERT INTO stack_time (thread_id, time_ns, end_ns, state, stack_id, "
			"total_ns, estimated) VALUES (?, ?, ?, ?, ?, ?, ?)",
			&deriver.insert, err);
	if (rc == 0)
		rc = sql_prepare(db,
				 "SELECT start_ns, end_ns, running_ns, runnable_ns, waiting_ns "
				 "FROM thread_time WHERE thread_id = ? ORDER BY start_ns DESC",
				 &deriver.intervals, err);
	if (rc == 0)
		rc = sql_prepare(db,
				 "SELECT thread_id FROM thread_time EXCEPT "
				 "SELECT thread_id FROM stack_time",
				 &threads, err);
	while (rc >= 0 && (rc = sql_step(threads, err)) > 0)
		rc = derive_thread(&deriver, sqlite3_column_int64(threads, 0), err);
	sqlite3_finalize(deriver.intervals);
	sqlite3_finalize(deriver.insert);
	timeline_clear(&deriver.timeline);
	return rc;
}
