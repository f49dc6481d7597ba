#include "model/state_clock.h"

#include "model/span_list.h"

/* Fills in each state's exact time up to an instant, and returns their sum. */
static int64_t exact_until(const struct state_clock *clock, int64_t time,
			   int64_t totals[CLOCK_STATES])
{
	int64_t sum = 0;

	for (int state = 0; state < CLOCK_STATES; state++) {
		totals[state] = spans_length_until(clock->exact[state], time);
		sum += totals[state];
	}
	return sum;
}

static struct clock_interval *interval_at(const struct state_clock *clock, guint index)
{
	return &g_array_index(clock->intervals, struct clock_interval, index);
}

/* The rows that may overlap [?2, ?3), found by index. */
static int prepare_rows(sqlite3 *db, const char *columns, const char *prefix, const char *table,
			sqlite3_stmt **rows, struct error *err)
{
	return sql_prepare_format(
		db, rows, err,
		"SELECT %s FROM %s%s WHERE thread_id = ?1 AND start_ns < ?3 AND start_ns >= coalesce("
		" (SELECT max(start_ns) FROM %s%s WHERE thread_id = ?1 AND start_ns <= ?2), ?2)"
		" ORDER BY start_ns",
		columns, prefix, table, prefix, table);
}

static void bind_rows(sqlite3_stmt *rows, int64_t thread_id, int64_t from, int64_t to)
{
	sqlite3_bind_int64(rows, 1, thread_id);
	sqlite3_bind_int64(rows, 2, from);
	sqlite3_bind_int64(rows, 3, to);
}

int state_clock_init(struct state_clock *clock, sqlite3 *db, const char *prefix, struct error *err)
{
	g_autoptr(sqlite3_stmt) gaps = NULL;
	int rc;

	*clock = (struct state_clock){
		.intervals = g_array_new(FALSE, FALSE, sizeof(struct clock_interval)),
		.state_names = g_ptr_array_new_with_free_func(g_free),
	};
	for (int state = 0; state < CLOCK_STATES; state++)
		clock->exact[state] = g_array_new(FALSE, FALSE, sizeof(struct span));
	g_ptr_array_add(clock->state_names, g_strdup("running"));
	g_ptr_array_add(clock->state_names, g_strdup("runnable"));
	g_ptr_array_add(clock->state_names, g_strdup("other"));
	rc = prepare_rows(db, "rowid, start_ns, end_ns, running_ns, runnable_ns, waiting_ns",
			  prefix, "thread_time", &clock->interval_rows, err);
	if (rc == 0)
		rc = prepare_rows(db, "start_ns, woken_ns, end_ns, kind", prefix, "off_cpu",
				  &clock->off_cpu_rows, err);
	if (rc == 0)
		rc = sql_prepare_format(
			db, &gaps, err,
			"SELECT * FROM (SELECT lag(end_ns) OVER (ORDER BY start_ns) AS since_ns,"
			" start_ns FROM %scovered_span) WHERE since_ns < start_ns ORDER BY 1",
			prefix);
	while (rc >= 0 && (rc = sql_step(gaps, err)) > 0)
		spans_add(clock->exact[STATE_LEFT_OUT], sqlite3_column_int64(gaps, 0),
			  sqlite3_column_int64(gaps, 1));
	return rc;
}

void state_clock_clear(struct state_clock *clock)
{
	g_array_unref(clock->intervals);
	for (int state = 0; state < CLOCK_STATES; state++)
		g_array_unref(clock->exact[state]);
	g_ptr_array_unref(clock->state_names);
	sqlite3_finalize(clock->interval_rows);
	sqlite3_finalize(clock->off_cpu_rows);
}

int state_clock_number(struct state_clock *clock, const char *wait_kind)
{
	GPtrArray *names = clock->state_names;
	guint index;

	if (g_ptr_array_find_with_equal_func(names, wait_kind, g_str_equal, &index))
		return index == STATE_RUNNING ? STATE_OTHER : (int)index;
	if (names->len == MAX_STATES || !*wait_kind)
		return STATE_OTHER;
	g_ptr_array_add(names, g_strdup(wait_kind));
	return (int)names->len - 1;
}

const char *state_clock_name(const struct state_clock *clock, int state)
{
	return state < MAX_STATES ? clock->state_names->pdata[state] : "short waits";
}

static int64_t column_total(sqlite3_stmt *row, int column)
{
	const int64_t total = sqlite3_column_int64(row, column);

	return CLAMP(total, 0, MAX_INTERVAL_NS);
}

static void add_interval(struct state_clock *clock, sqlite3_stmt *row)
{
	const guint count = clock->intervals->len;
	struct clock_interval interval = {
		.rowid = sqlite3_column_int64(row, 0),
		.start = sqlite3_column_int64(row, 1),
		.end = sqlite3_column_int64(row, 2),
		.spread = { column_total(row, 3), column_total(row, 4), column_total(row, 5) },
	};

	if (count)
		interval.start = MAX(interval.start, interval_at(clock, count - 1)->end);
	if (interval.start < interval.end &&
	    (uint64_t)interval.end - (uint64_t)interval.start <= MAX_INTERVAL_NS)
		g_array_append_val(clock->intervals, interval);
}

/*
 * Adds exact time from *now until `end`. Where the rows claim more than an interval's totals hold,
 * as after lost events, the totals win.
 */
static void add_exact(struct state_clock *clock, int state, int64_t *now, int64_t end)
{
	for (guint i = FIRST_ABOVE(clock->intervals, struct clock_interval, end, *now);
	     *now < end && i < clock->intervals->len && interval_at(clock, i)->start < end; i++) {
		struct clock_interval *interval = interval_at(clock, i);
		int64_t *left = state == STATE_RUNNABLE ? &interval->spread.runnable
							: &interval->spread.waiting;
		const int64_t start = MAX(*now, interval->start);
		const int64_t length = MIN(MIN(end, interval->end) - start, *left);

		*left -= length;
		spans_add(clock->exact[state], start, start + length);
	}
	*now = MAX(*now, end);
}

static int read_off_cpu(struct state_clock *clock, struct error *err)
{
	sqlite3_stmt *row = clock->off_cpu_rows;
	int64_t now = interval_at(clock, 0)->start;
	int rc;

	bind_rows(row, clock->thread_id, now, interval_at(clock, clock->intervals->len - 1)->end);
	while ((rc = sql_step(row, err)) > 0) {
		const int64_t start = sqlite3_column_int64(row, 0);

		now = MAX(now, start);
		add_exact(clock, state_clock_number(clock, sql_column_text(row, 3)), &now,
			  sqlite3_column_int64(row, 1));
		add_exact(clock, STATE_RUNNABLE, &now, sqlite3_column_int64(row, 2));
	}
	return rc;
}

static void sum_intervals(struct state_clock *clock)
{
	struct state_times sum = { 0 };
	int64_t unused[CLOCK_STATES];

	for (guint i = 0; i < clock->intervals->len; i++) {
		struct clock_interval *interval = interval_at(clock, i);

		interval->exact_before = exact_until(clock, interval->start, unused);
		interval->exact =
			exact_until(clock, interval->end, unused) - interval->exact_before;
		interval->spread_before = sum;
		sum.running += interval->spread.running;
		sum.runnable += interval->spread.runnable;
		sum.waiting += interval->spread.waiting;
	}
}

int state_clock_read(struct state_clock *clock, int64_t thread_id, int64_t from, int64_t to,
		     struct error *err)
{
	int rc;

	clock->thread_id = thread_id;
	g_array_set_size(clock->intervals, 0);
	for (int state = 0; state < MAX_STATES; state++)
		g_array_set_size(clock->exact[state], 0);
	bind_rows(clock->interval_rows, thread_id, from, to);
	while ((rc = sql_step(clock->interval_rows, err)) > 0)
		add_interval(clock, clock->interval_rows);
	if (rc == 0 && clock->intervals->len)
		rc = read_off_cpu(clock, err);
	sum_intervals(clock);
	return rc;
}

/* The time in each state up to an instant. */
struct reading {
	int64_t totals[CLOCK_STATES];
	const struct clock_interval *interval; /* the last to begin by then, or NULL */
	int64_t spread;			       /* how much of its spread time has passed */
};

/* Each share is taken from the one before it, so that no rounding makes a total go back. */
static void read_at(const struct state_clock *clock, int64_t time, struct reading *reading)
{
	const guint begun = FIRST_ABOVE(clock->intervals, struct clock_interval, start, time);
	const struct clock_interval *in = begun ? interval_at(clock, begun - 1) : NULL;
	const int64_t exact = exact_until(clock, time, reading->totals);
	int64_t whole, room, passed, off_cpu, waiting;

	reading->interval = in;
	reading->spread = 0;
	if (!in)
		return;
	whole = state_times_sum(in->spread);
	room = in->end - in->start - in->exact;
	passed = MIN(time, in->end) - in->start - MIN(exact - in->exact_before, in->exact);
	reading->spread = time >= in->end ? whole : share_of(whole, CLAMP(passed, 0, room), room);
	off_cpu = share_of(reading->spread, whole - in->spread.running, whole);
	waiting = share_of(off_cpu, in->spread.waiting, whole - in->spread.running);
	reading->totals[STATE_RUNNING] += in->spread_before.running + reading->spread - off_cpu;
	reading->totals[STATE_RUNNABLE] += in->spread_before.runnable + off_cpu - waiting;
	reading->totals[STATE_SHORT_WAITS] += in->spread_before.waiting + waiting;
}

/* The error is at most the interval's time in unrecorded waits, which was spread evenly. */
static void add_error(struct split_error *error, int64_t thread_id,
		      const struct clock_interval *interval, int64_t spread)
{
	if (!error || !interval)
		return;
	if (error->thread_id != thread_id || error->interval_start != interval->start)
		*error = (struct split_error){ error->total_ns, thread_id, interval->start,
					       interval->spread.runnable +
						       interval->spread.waiting };
	spread = MIN(spread, error->left_ns);
	error->left_ns -= spread;
	error->total_ns += spread;
}

static int64_t spread_until(const struct reading *reading)
{
	return reading->interval
		       ? state_times_sum(reading->interval->spread_before) + reading->spread
		       : 0;
}

int64_t state_clock_split(const struct state_clock *clock, int64_t start, int64_t end,
			  int64_t split[CLOCK_STATES], struct split_error *error)
{
	struct reading from, to;

	read_at(clock, start, &from);
	read_at(clock, end, &to);
	for (int state = 0; state < CLOCK_STATES; state++)
		split[state] += MAX(to.totals[state] - from.totals[state], 0);

	/* The intervals between the first and the last are whole, and so right. */
	if (from.interval && from.interval != to.interval)
		add_error(error, clock->thread_id, from.interval,
			  state_times_sum(from.interval->spread) - from.spread);
	add_error(error, clock->thread_id, to.interval,
		  to.spread - (from.interval == to.interval ? from.spread : 0));
	return spread_until(&to) - spread_until(&from);
}

struct state_times state_times_of(const int64_t split[CLOCK_STATES])
{
	struct state_times times = { split[STATE_RUNNING], split[STATE_RUNNABLE], 0 };

	for (int state = STATE_OTHER; state <= STATE_SHORT_WAITS; state++)
		times.waiting += split[state];
	return times;
}
