/* Decides, for each thread and each place where it waits, whether it is idle there or blocked. */
#include "base/search.h"
#include "model/derive/causes/rests.h"
#include "model/derive/causes/steps.h"

enum {
	MOST_GENERATIONS = 8,
	LEAST_DELIVERIES = 5,
};

/* The span in which any thread that one thread created was alive. */
struct brood {
	int64_t start, end;
};

static double life_of(const struct thread_history *thread)
{
	return (double)(thread->end - thread->start);
}

static GHashTable *find_broods(const struct history *history)
{
	GHashTable *broods = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for (guint i = 0; i < history->threads->len; i++) {
		const struct thread_history *thread = history->threads->pdata[i];
		const struct brood first = { thread->start, thread->end };
		struct brood *brood = g_hash_table_lookup(broods, thread->creator);

		if (brood)
			brood->end = MAX(brood->end, thread->end);
		else if (thread->creator)
			g_hash_table_insert(broods, thread->creator,
					    g_memdup2(&first, sizeof(first)));
	}
	return broods;
}

/* A launcher, or a main thread that lets the others run for a set time. */
static bool supervises(const struct place_use *use, const struct brood *brood)
{
	const struct wait_tally *tally = &use->tally;

	return brood && 2 * tally->by_waker[WOKEN_BY_THREAD] < tally->time &&
	       (double)(MIN(brood->end, tally->last) - MAX(brood->start, tally->first)) >=
		       0.8 * (double)(tally->last - tally->first);
}

static bool descends_from(const struct thread_history *thread,
			  const struct thread_history *ancestor)
{
	for (int i = 0; thread && i < MOST_GENERATIONS; i++, thread = thread->creator)
		if (thread->creator == ancestor)
			return true;
	return false;
}

/* Threads are shut down by a signal or by those that made them, and have no work left then. */
static bool ends_in_shutdown(const struct call_tree *tree, const struct stretch *wait)
{
	const struct thread_history *thread = wait->thread;

	if (!wait->waker || call_tree_stack(tree, wait->waker_stack).flags & STACK_SIGNALS)
		return true;
	return descends_from(thread, wait->waker) &&
	       thread->samples->len - FIRST_ABOVE(thread->samples, struct sample, time, wait->end) <
		       2;
}

/* It waited at one place for nearly all of its life, and until the run ended. */
static bool is_parked(const struct rests *rests, const struct place_use *use)
{
	const struct history *history = rests->history;

	return !use->place->is_outranked && use->tally.time >= 0.8 * life_of(use->thread) &&
	       history->end - use->tally.last <= (history->end - history->start) / 10 &&
	       !rests_woken_by_peer(rests, use->longest) &&
	       (use->place->recurs || !use->thread->has_exited ||
		ends_in_shutdown(&history->tree, use->longest));
}

/*
 * A command that runs to its end is held up by what it waits for from outside, and by its sleeps.
 */
static bool holds_up_a_command(const struct call_tree *tree, const struct place_use *use)
{
	const struct thread_history *thread = use->thread;
	const struct wait_place *place = use->place;
	const double *by_waker = use->tally.by_waker;

	/* A signal ends a server's last wait too. */
	if (!thread->has_exited ||
	    call_tree_stack(tree, use->longest->waker_stack).flags & STACK_SIGNALS)
		return false;
	if (place->wait_class == WAIT_FOR_INPUT)
		return thread->is_main && (!thread->creator || !place->recurs) &&
		       2 * (by_waker[WOKEN_BY_OUTSIDER] + by_waker[WOKEN_BY_INTERRUPT]) >
			       use->tally.time;
	if (place->wait_class != WAIT_FOR_TIME)
		return false;
	/*
	 * A sleep in the loop itself sets its pace. One in a function of its own is a step of the
	 * work.
	 */
	if (place->recurs)
		return place->helpers && (double)thread->running >= 0.05 * life_of(thread);
	return 2 * by_waker[WOKEN_BY_UNKNOWN] < use->tally.time;
}

static bool is_idle(const struct rests *rests, const struct place_use *use,
		    const struct brood *brood)
{
	const struct wait_place *place = use->place;

	if (2 * use->tally.held > use->tally.time)
		return false;
	/* With neither a kind nor a stack, as without BPF, nothing tells. */
	if (!use->longest->stack && place->kind == g_quark_from_static_string("other"))
		return false;
	if (place->flags & STACK_KEEPS_HOUSE)
		return true;
	if (place->wait_class == WAIT_FOR_END)
		return !use->thread->has_exited && is_parked(rests, use);
	/* With none of the program's code in the stack, it is in no piece of the program's work. */
	if (use->longest->stack && !(place->flags & STACK_HAS_PROGRAM))
		return true;
	if (supervises(use, brood) && (!place->recurs || place->is_rest))
		return true;
	return (place->is_rest || is_parked(rests, use)) &&
	       !holds_up_a_command(&rests->history->tree, use);
}

/*
 * A loop that takes its input from threads of its own making is not idle if those never are: it is
 * starved. One that only hands out work and waits for it, with all its workers running, is as
 * meant.
 */
static bool is_starved(const struct rests *rests, const struct chains *chains,
		       const struct place_use *use)
{
	struct thread_history *thread = use->thread;
	double total = 0, running = 0, queued = 0, blocked = 0;

	if (!use->is_idle ||
	    LEAST_DELIVERIES * (double)use->longest->weight > 2 * use->tally.time ||
	    use->tally.count < LEAST_DELIVERIES ||
	    2 * use->tally.by_waker[WOKEN_BY_THREAD] < life_of(thread))
		return false;
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		int64_t time = wait->start;

		if (rests_use(rests, thread, wait->kind, wait->stack) != use)
			continue;
		for (guint p = 0; p < wait->pieces; p++) {
			const struct piece *piece = pieces_of(chains, wait) + p;
			const struct activity *end = &piece->chain->end;
			const struct place_use *feeder =
				rests_use(rests, end->thread, end->state, end->stack);
			const double length = (double)(piece->until - time);

			time = piece->until;
			total += length;
			if (!descends_from(end->thread, thread) || (feeder && feeder->is_idle))
				continue;
			if (end->state == rests->history->running)
				running += length;
			else if (end->state == rests->history->runnable)
				queued += length;
			else
				blocked += length;
		}
	}
	/* Time in a run queue depends on the machine's load, and so counts for neither. */
	return running + queued + blocked >= 0.8 * total &&
	       ((blocked > 0 && 3 * blocked >= running) ||
		(double)thread->running >= 0.02 * (life_of(thread) - queued));
}

/* A sleep that the others spend blocked for the sleeper is a step of the work, not supervision. */
static void find_awaited_sleeps(const struct rests *rests, const struct chains *chains,
				struct thread_history *thread)
{
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct place_use *use = rests_use(rests, thread, wait->kind, wait->stack);
		int64_t time = wait->start;

		if (wait->wait_class == WAIT_FOR_END || (use && use->is_idle))
			continue;
		for (guint p = 0; p < wait->pieces; p++) {
			const struct piece *piece = pieces_of(chains, wait) + p;
			const struct activity *end = &piece->chain->end;
			struct place_use *sleep =
				end->state == rests->history->running
					? NULL
					: rests_use(rests, end->thread, end->state, end->stack);

			if (sleep && sleep->place->wait_class == WAIT_FOR_TIME &&
			    !sleep->place->recurs &&
			    2 * (double)(piece->until - time) > sleep->tally.time)
				sleep->is_idle = false;
			time = piece->until;
		}
	}
}

static int write_thread(const struct rests *rests, struct thread_history *thread,
			sqlite3_stmt *insert, struct error *err)
{
	g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
	int rc = 0;

	for (guint i = 0; rc == 0 && i < thread->stretches->len; i++) {
		struct stretch *wait = stretch_at(thread, i);
		const struct place_use *use = rests_use(rests, thread, wait->kind, wait->stack);

		wait->is_idle = use && use->is_idle;
		wait->is_rest = wait->is_idle && use->place->is_rest &&
				(use->place->flags & (STACK_HAS_PROGRAM | STACK_KEEPS_HOUSE)) ==
					STACK_HAS_PROGRAM;
		if (!wait->is_idle ||
		    !g_hash_table_add(written,
				      GSIZE_TO_POINTER((uint64_t)wait->kind << 32 | wait->stack)))
			continue;
		sqlite3_bind_int64(insert, 1, thread->id);
		sqlite3_bind_text(insert, 2, g_quark_to_string(wait->kind), -1, SQLITE_STATIC);
		sqlite3_bind_int64(insert, 3, wait->stack);
		sqlite3_bind_int(insert, 4, wait->is_rest);
		rc = sql_step(insert, err);
	}
	return rc;
}

int derive_idle(sqlite3 *db, struct history *history, const struct chains *chains,
		struct error *err)
{
	g_autoptr(GHashTable) broods = find_broods(history);
	g_autoptr(sqlite3_stmt) insert = NULL;
	const GPtrArray *threads = history->threads;
	struct rests rests;
	int rc = sql_prepare(db, "INSERT OR IGNORE INTO idle_wait VALUES (?, ?, ?, ?)", &insert,
			     err);

	rests_find(&rests, history);
	for (guint t = 0; t < threads->len; t++) {
		const GPtrArray *uses = rests_of_thread(&rests, threads->pdata[t]);

		for (guint i = 0; i < uses->len; i++)
			((struct place_use *)uses->pdata[i])->is_idle =
				is_idle(&rests, uses->pdata[i],
					g_hash_table_lookup(broods, threads->pdata[t]));
	}
	for (guint t = 0; t < threads->len; t++)
		find_awaited_sleeps(&rests, chains, threads->pdata[t]);
	/* Youngest first, as a feeder may be starved itself. */
	for (guint t = threads->len; rc == 0 && t-- > 0;) {
		const GPtrArray *uses = rests_of_thread(&rests, threads->pdata[t]);

		if (uses->len && is_starved(&rests, chains, uses->pdata[0]))
			((struct place_use *)uses->pdata[0])->is_idle = false;
		rc = write_thread(&rests, threads->pdata[t], insert, err);
	}
	rests_clear(&rests);
	return rc;
}
