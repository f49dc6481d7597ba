/*
 * A wait is explained by its waker's time over the same interval. Waits are taken in the order of
 * their ends, so that the waker's own waits are explained already, and one lookup gives a chain's
 * end however long the chain is.
 *
 * N threads in one queue each wait for all those ahead, so exact answers would take N * N pieces.
 * Each wait therefore has a budget of pieces. One that needs more is sampled at that many instants.
 */
#include "model/derive/causes/chains.h"

#include <string.h>

#include "base/search.h"
#include "model/derive/causes/holders.h"
#include "model/derive/causes/running.h"

enum {
	LEAST_BUDGET = 48,
	/* For each event of the recording. These are shared among the waits by their lengths. */
	EXTRA_BUDGET = 4,
	MOST_GENERATIONS = 64,
};

struct follower {
	struct chains *chains;
	const struct history *history;
	struct holders *holders;
	struct running *running;
	double budget_per_ns;
};

static guint hash_chain(const void *data)
{
	const struct chain *chain = data;

	return scramble((intptr_t)chain->end.thread ^ (int64_t)chain->end.stack << 20) +
	       scramble((intptr_t)chain->next.thread ^ (int64_t)chain->next.stack << 24) * 3 +
	       chain->waker_stack * 31 + chain->outsider_pid;
}

static gboolean are_same_chain(const void *a, const void *b)
{
	G_STATIC_ASSERT(offsetof(struct chain, number) ==
			2 * sizeof(struct activity) + 6 * sizeof(uint32_t));
	return memcmp(a, b, offsetof(struct chain, number)) == 0;
}

guint piece_at(const struct chains *chains, const struct stretch *wait, int64_t time)
{
	const GArray pieces = { (char *)pieces_of(chains, wait), wait->pieces - 1 };

	return FIRST_ABOVE(&pieces, struct piece, until, time);
}

/* The chain of a wait that leads to no other traced thread. */
static struct chain chain_to_itself(const struct stretch *wait)
{
	return (struct chain){ .end = { wait->thread, wait->kind, wait->stack },
			       .woken_by = wait->woken_by,
			       .outsider_pid = wait->outsider_pid,
			       .outsider_name = wait->outsider_name };
}

/* Of a wait that is explained already. */
static const struct chain *chain_in(const struct follower *follower, const struct stretch *wait,
				    int64_t time, int64_t *until)
{
	const struct piece *piece =
		pieces_of(follower->chains, wait) + piece_at(follower->chains, wait, time);

	*until = MIN(*until, piece->until);
	return piece->chain;
}

/* The first that ends after `time`, or NULL. */
static struct stretch *stretch_from(const struct thread_history *thread, int64_t time)
{
	const guint index = FIRST_ABOVE(thread->stretches, struct stretch, end, time);

	return index < thread->stretches->len ? stretch_at(thread, index) : NULL;
}

/* A waker's wait is still the end of the chain where its own cause is unknown. */
static struct chain chain_through(const struct follower *follower, const struct stretch *wait,
				  int64_t time, int64_t *until)
{
	const struct chain *further = wait->pieces ? chain_in(follower, wait, time, until) : NULL;
	struct chain chain = further && further->end.thread ? *further : chain_to_itself(wait);

	chain.next = (struct activity){ wait->thread, wait->kind, wait->stack };
	return chain;
}

static struct chain chain_to_cpu(struct thread_history *thread, GQuark state, uint32_t stack)
{
	return (struct chain){ .next = { thread, state, stack }, .end = { thread, state, stack } };
}

/*
 * A thread cannot unlock while it waits. A wait for the lock that ends as the other's begins was
 * for one that it let go on its way in, as pthread_cond_wait does.
 */
static bool is_kept_through(const struct stretch *for_lock, const struct stretch *of_holder)
{
	return 10 * ((double)for_lock->settled - (double)of_holder->start) >=
	       (double)(of_holder->woken - of_holder->start);
}

/* What `thread` was doing at `time`, and because of whom. Lowers *until to where that changes. */
static struct chain chain_of_thread(const struct follower *follower, struct thread_history *thread,
				    const struct stretch *wait, int64_t since, int64_t time,
				    int64_t *until)
{
	struct stretch *off = stretch_from(thread, time);
	int64_t ignored = INT64_MAX;
	struct glimpse glimpse;
	struct chain chain;

	if (off && time >= off->woken) {
		*until = MIN(*until, off->end);
		return chain_to_cpu(thread, follower->history->runnable, off->stack);
	}
	if (off && time >= off->start) {
		*until = MIN(*until, off->woken);
		off->holds_lock |= wait->address && !wait->is_gil && is_kept_through(wait, off);
		return chain_through(follower, off, time, until);
	}
	if (off)
		*until = MIN(*until, off->start);
	glimpse = running_at(follower->running, thread, since, time, until);
	if (glimpse.wait) {
		chain = chain_through(follower, glimpse.wait,
				      glimpse.time + (glimpse.wait->woken - glimpse.time) / 2,
				      &ignored);
		chain.next.thread = thread;
		if (!chain.links)
			chain.end.thread = thread;
	} else {
		chain = chain_to_cpu(thread, follower->history->running, glimpse.stack);
	}
	chain.is_estimate = true;
	return chain;
}

/*
 * A wait that is for no thread is its own cause, if a timer, a device or an outsider is behind it.
 */
static struct chain chain_without_waker(const struct stretch *wait)
{
	const bool is_explained = wait->woken_by == WOKEN_BY_UNKNOWN
					  ? !wait->is_futex && (wait->wait_class == WAIT_FOR_TIME ||
								wait->wait_class == WAIT_IN_WORK)
					  : !wait->address || wait->woken_by == WOKEN_BY_OUTSIDER;

	return is_explained ? chain_to_itself(wait) : (struct chain){ 0 };
}

static struct chain chain_at(const struct follower *follower, const struct stretch *wait,
			     int64_t time, int64_t *until)
{
	const struct holder holder = holder_at(follower->holders, wait, time);
	struct thread_history *thread = holder.thread;
	const struct stretch *rival;
	struct chain chain;
	uint32_t births = 0;

	*until = holder.until;
	if (!thread)
		return chain_without_waker(wait);
	/* Before its birth, a thread was waiting to be created. It held no lock then. */
	while (thread && time < thread->start) {
		*until = MIN(*until, thread->start);
		thread = wait->address || ++births > MOST_GENERATIONS ? NULL : thread->creator;
	}
	if (!thread || thread == wait->thread || (time >= thread->end && !wait->waker))
		return (struct chain){ 0 };
	/*
	 * It got the lock by a release that was not recorded, and until then was only a waiter too.
	 */
	rival = stretch_from(thread, time);
	if (wait->address && rival && rival->lock == wait->lock && time >= rival->start &&
	    time < rival->woken) {
		*until = MIN(*until, rival->woken);
		return rival->pieces ? *chain_in(follower, rival, time, until)
				     : (struct chain){ 0 };
	}
	chain = chain_of_thread(follower, thread, wait, holder.since, time, until);
	chain.links = MIN(chain.links + 1, MOST_LINKS);
	chain.waker_stack = births ? 0 : holder.release_stack;
	return chain;
}

static void add_piece(struct chains *chains, guint first, int64_t until, const struct chain *chain)
{
	GArray *pieces = chains->pieces;
	struct piece piece = { until,
			       pieces->len
				       ? g_array_index(pieces, struct piece, pieces->len - 1).chain
				       : NULL };

	if (!piece.chain || !are_same_chain(piece.chain, chain))
		piece.chain = g_hash_table_lookup(chains->distinct, chain);
	if (!piece.chain) {
		struct chain *added = g_memdup2(chain, sizeof(*chain));

		added->number = g_hash_table_size(chains->distinct);
		g_hash_table_add(chains->distinct, added);
		piece.chain = added;
	}
	if (pieces->len > first &&
	    g_array_index(pieces, struct piece, pieces->len - 1).chain == piece.chain)
		g_array_index(pieces, struct piece, pieces->len - 1).until = until;
	else
		g_array_append_val(pieces, piece);
}

static void sample_wait(struct follower *follower, const struct stretch *wait, guint first,
			int64_t budget)
{
	int64_t time = wait->start, ignored;

	g_array_set_size(follower->chains->pieces, first);
	for (; budget > 0; budget--) {
		const int64_t length = (wait->woken - time) / budget;
		struct chain chain;

		if (!length)
			continue;
		chain = chain_at(follower, wait,
				 time + (int64_t)((double)length * scramble(time) / 0x1p32),
				 &ignored);
		chain.is_estimate = true;
		time += length;
		add_piece(follower->chains, first, time, &chain);
	}
}

static void explain(struct follower *follower, struct stretch *wait)
{
	const int64_t budget = LEAST_BUDGET + (int64_t)(follower->budget_per_ns *
							(double)(wait->woken - wait->start));
	const guint first = follower->chains->pieces->len;
	int64_t time = wait->start;

	for (int64_t left = budget; left > 0 && time < wait->woken; left--) {
		const struct chain chain = chain_at(follower, wait, time, &time);

		add_piece(follower->chains, first, time, &chain);
	}
	if (time < wait->woken)
		sample_wait(follower, wait, first, budget);
	wait->first_piece = first;
	wait->pieces = follower->chains->pieces->len - first;
}

/*
 * The last wait of the thread that an unended wait is for, unless that is explained or ended first.
 */
static struct stretch *unexplained_owner(const struct stretch *wait)
{
	struct stretch *last;

	if (wait->waker || !wait->owner || !wait->owner->stretches->len)
		return NULL;
	last = stretch_at(wait->owner, wait->owner->stretches->len - 1);
	return !last->pieces && last->woken > last->start && last->start < wait->woken ? last
										       : NULL;
}

/*
 * Waits that never ended do so together, so there the owner's goes first. A deadlock has no first.
 */
static void explain_with_owners(struct follower *follower, struct stretch *wait, GPtrArray *path)
{
	for (; wait && !wait->first_piece; wait = unexplained_owner(wait)) {
		wait->first_piece = 1; /* marks it as on the path */
		g_ptr_array_add(path, wait);
	}
	while (path->len)
		explain(follower, g_ptr_array_steal_index_fast(path, path->len - 1));
}

void chains_follow(struct chains *chains, struct history *history)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(struct wake_up));
	g_autoptr(GPtrArray) path = g_ptr_array_new();
	struct follower follower = { chains, history, holders_new(history), running_new(history),
				     0 };
	double events = 0, waiting = 1;

	chains->pieces = g_array_new(false, false, sizeof(struct piece));
	chains->distinct = g_hash_table_new_full(hash_chain, are_same_chain, g_free, NULL);
	for (guint t = 0; t < history->threads->len; t++) {
		const struct thread_history *thread = history->threads->pdata[t];

		events += thread->samples->len + thread->stretches->len;
		for (guint i = 0; i < thread->stretches->len; i++) {
			struct stretch *wait = stretch_at(thread, i);
			const struct wake_up end = { wait->settled, wait };

			if (wait->woken == wait->start)
				continue;
			if (wait->waker || wait->owner || wait->address) {
				g_array_append_val(order, end);
				waiting += (double)(wait->woken - wait->start);
			} else {
				/* It depends on no other, and so need not wait its turn. */
				explain(&follower, wait);
			}
		}
	}
	follower.budget_per_ns = EXTRA_BUDGET * events / waiting;
	sort_by_time(order);
	for (guint i = 0; i < order->len; i++) {
		struct stretch *wait =
			(struct stretch *)g_array_index(order, struct wake_up, i).wait;

		if (!wait->pieces)
			explain_with_owners(&follower, wait, path);
	}
	holders_free(follower.holders);
	running_free(follower.running);
}

void chains_clear(struct chains *chains)
{
	g_array_unref(chains->pieces);
	g_hash_table_unref(chains->distinct);
}
