/*
 * Shares out each blocked row of stack_time among the chains of the waits that it stands for, so
 * that every blocked nanosecond goes to exactly one cause, or to an unknown one.
 */
#include "base/search.h"
#include "model/derive/causes/steps.h"
#include "model/state_clock.h"

/* How many estimated rows of `cause` there may be, shared evenly among the blocked rows. */
enum {
	ESTIMATES_IN_ALL = 40000,
	LEAST_ESTIMATES = 8,
};

/* A thread's waits of one kind at one stack, either all listed or all short, in order of time. */
struct series {
	GQuark kind;
	uint32_t stack;
	bool is_listed;
	GArray *waits; /* of struct wake_up */
};

struct share {
	const struct chain *chain;
	int64_t address, weight;
};

struct blamer {
	const struct chains *chains;
	sqlite3_stmt *rows, *insert;
	GHashTable *series;	/* a set, for the current thread */
	GArray *shares;		/* of the current row */
	int64_t most_estimates; /* for each row */
};

static guint hash_series(const void *data)
{
	const struct series *series = data;

	return (series->stack * 31 + series->kind) * 2 + series->is_listed;
}

static gboolean are_same_series(const void *left, const void *right)
{
	const struct series *a = left, *b = right;

	return a->kind == b->kind && a->stack == b->stack && a->is_listed == b->is_listed;
}

static void free_series(void *data)
{
	g_array_unref(((struct series *)data)->waits);
	g_free(data);
}

static void gather_series(struct blamer *blamer, const struct thread_history *thread)
{
	g_hash_table_remove_all(blamer->series);
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct wake_up end = { wait->woken, wait };
		struct series key = { wait->kind, wait->stack, wait->is_listed, NULL }, *series;

		if (wait->is_idle || !wait->pieces)
			continue;
		series = g_hash_table_lookup(blamer->series, &key);
		if (!series) {
			key.waits = g_array_new(false, false, sizeof(end));
			series = g_memdup2(&key, sizeof(key));
			g_hash_table_add(blamer->series, series);
		}
		g_array_append_val(series->waits, end);
	}
}

/* A listed wait counts for its part between `start` and `end`, and a sampled one for its weight. */
static void add_shares(struct blamer *blamer, const struct stretch *wait, int64_t start,
		       int64_t end)
{
	const struct piece *pieces = pieces_of(blamer->chains, wait);
	int64_t time = wait->is_listed ? MAX(start, wait->start) : wait->start;

	if (!wait->is_listed)
		end = wait->woken;
	for (guint i = piece_at(blamer->chains, wait, time); i < wait->pieces && time < end; i++) {
		struct share share = { pieces[i].chain, wait->address,
				       MIN(pieces[i].until, end) - time };

		if (!wait->is_listed && wait->weight)
			share.weight =
				share_of(wait->weight, share.weight, wait->woken - wait->start);
		g_array_append_val(blamer->shares, share);
		time = pieces[i].until;
	}
}

/* As in stack_time, a span with no sampled wait of its own takes a neighbour's. */
static void gather_shares(struct blamer *blamer, const struct series *series, int64_t start,
			  int64_t end)
{
	const struct wake_up *waits = (const struct wake_up *)series->waits->data;
	const guint first = FIRST_ABOVE(series->waits, struct wake_up, time, start);

	for (guint i = first; i < series->waits->len && waits[i].wait->start < end; i++)
		add_shares(blamer, waits[i].wait, start, end);
	if (!blamer->shares->len && !series->is_listed)
		add_shares(blamer, waits[first - (first > 0)].wait, start, end);
}

static int compare_shares(const void *left, const void *right)
{
	const struct share *a = left, *b = right;

	return compare_times(a->chain->number, b->chain->number)
		       ?: compare_times(a->address, b->address);
}

static void bind_activity(sqlite3_stmt *insert, int index, const struct activity *activity)
{
	sql_bind_id(insert, index, activity->thread ? activity->thread->id : 0);
	sqlite3_bind_text(insert, index + 1, g_quark_to_string(activity->state), -1, SQLITE_STATIC);
	sql_bind_id(insert, index + 2, activity->stack);
}

static int insert_cause(struct blamer *blamer, const struct share *share, int64_t total,
			struct error *err)
{
	static const char *const wakers[] = { [WOKEN_BY_OUTSIDER] = "outsider",
					      [WOKEN_BY_TIMER] = "timer",
					      [WOKEN_BY_INTERRUPT] = "interrupt" };
	const struct chain *chain = share->chain;
	sqlite3_stmt *insert = blamer->insert;

	sql_bind_id(insert, 6, share->address);
	sqlite3_bind_int64(insert, 7, total);
	sqlite3_bind_int(insert, 8, sqlite3_column_int(blamer->rows, 5) || chain->is_estimate);
	sqlite3_bind_int64(insert, 9, chain->links);
	bind_activity(insert, 10, &chain->next);
	sql_bind_id(insert, 13, chain->waker_stack);
	bind_activity(insert, 14, &chain->end);
	sqlite3_bind_text(insert, 17, wakers[chain->woken_by], -1, SQLITE_STATIC);
	sql_bind_id(insert, 18, chain->outsider_pid);
	sqlite3_bind_text(insert, 19, g_quark_to_string(chain->outsider_name), -1, SQLITE_STATIC);
	return total > 0 ? sql_step(insert, err) : 0;
}

/* Leaves one share for each chain and lock, and returns their sum. */
static int64_t merge_shares(GArray *all)
{
	struct share *shares = (struct share *)all->data;
	int64_t sum = 0;
	guint count = 0;

	g_array_sort(all, compare_shares);
	for (guint i = 0; i < all->len; i++) {
		shares[i].weight = MIN(shares[i].weight, LAST_INSTANT - sum);
		sum += shares[i].weight;
		if (count && !compare_shares(&shares[count - 1], &shares[i]))
			shares[count - 1].weight += shares[i].weight;
		else
			shares[count++] = shares[i];
	}
	g_array_set_size(all, count);
	return sum;
}

/*
 * A busy run has about as many estimated chains as waits, since each ends in some sample's stack.
 * The small ones are sampled in their turn: each run of them gives its weight to one of its
 * members, chosen by weight. So every total over many rows stays what it was, but for a little
 * noise.
 */
static void thin_estimates(GArray *all, int64_t most, bool are_all_estimates, int64_t seed)
{
	struct share *shares = (struct share *)all->data, *chosen = NULL;
	int64_t count = 0, quantum = 0;

	for (guint i = 0; i < all->len; i++) {
		if (are_all_estimates || shares[i].chain->is_estimate) {
			count++;
			quantum += shares[i].weight;
		}
	}
	quantum /= most;
	for (guint i = 0; count > most && i < all->len; i++) {
		struct share *share = &shares[i];
		int64_t sum;

		if ((!are_all_estimates && !share->chain->is_estimate) || share->weight >= quantum)
			continue;
		if (!chosen || chosen->weight >= quantum) {
			chosen = share;
			continue;
		}
		sum = chosen->weight + share->weight;
		chosen->weight = 0;
		if ((double)scramble(scramble(seed + i) ^ sum) / 0x1p32 * (double)sum <
		    (double)share->weight)
			chosen = share;
		share->weight = 0;
		chosen->weight = sum;
	}
}

static int blame_row(struct blamer *blamer, struct error *err)
{
	static const struct chain unknown;
	sqlite3_stmt *row = blamer->rows;
	const struct series key = { g_quark_from_string(sql_column_text(row, 2)),
				    (uint32_t)sqlite3_column_int(row, 3),
				    !sqlite3_column_int(row, 5), NULL };
	const struct series *series = g_hash_table_lookup(blamer->series, &key);
	int64_t left = history_time(row, 4), weights;
	int rc = 0;

	for (int column = 0; column < 4; column++)
		sqlite3_bind_value(blamer->insert, column + 2, sqlite3_column_value(row, column));
	g_array_set_size(blamer->shares, 0);
	if (series)
		gather_shares(blamer, series, history_time(row, 0), history_time(row, 1));
	weights = merge_shares(blamer->shares);
	thin_estimates(blamer->shares, blamer->most_estimates, !key.is_listed,
		       history_time(row, 0));
	for (guint i = 0; rc == 0 && weights > 0 && i < blamer->shares->len; i++) {
		const struct share *share = &g_array_index(blamer->shares, struct share, i);
		const int64_t total = share_of(left, share->weight, weights);

		left -= total;
		weights -= share->weight;
		rc = total > 0 ? insert_cause(blamer, share, total, err) : 0;
	}
	return rc < 0 ? rc : insert_cause(blamer, &(struct share){ &unknown, 0, 0 }, left, err);
}

int derive_blame(sqlite3 *db, const struct history *history, const struct chains *chains,
		 struct error *err)
{
	g_autoptr(GHashTable) series =
		g_hash_table_new_full(hash_series, are_same_series, free_series, NULL);
	g_autoptr(GArray) shares = g_array_new(false, false, sizeof(struct share));
	g_autoptr(sqlite3_stmt) rows = NULL, insert = NULL;
	const struct thread_history *current = NULL;
	const int64_t row_count = sql_int(db, "SELECT count(*) FROM blocked_time", 0);
	struct blamer blamer;
	int rc = sql_prepare(
		db,
		"SELECT time_ns, end_ns, state, stack_id, total_ns, estimated, thread_id"
		" FROM blocked_time ORDER BY thread_id",
		&rows, err);

	if (rc == 0)
		rc = sql_prepare_file(db, "model/derive/causes/blame.sql", &insert, err);
	blamer = (struct blamer){
		chains, rows,	insert,
		series, shares, MAX(LEAST_ESTIMATES, ESTIMATES_IN_ALL / MAX(row_count, 1))
	};
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct thread_history *thread =
			history_thread(history, sqlite3_column_int64(rows, 6));

		if (!thread)
			continue;
		if (thread != current)
			gather_series(&blamer, current = thread);
		sqlite3_bind_int64(insert, 1, thread->id);
		rc = blame_row(&blamer, err);
	}
	return rc;
}
