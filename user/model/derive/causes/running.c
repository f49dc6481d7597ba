/*
 * A run between two known stacks of a thread is often shorter than the sampling period, and the
 * nearest sample then belongs to other work. So a run with no sample of its own borrows one from
 * the runs that ended at the same stack, such as the same unlock. With none, that stack stands for
 * it.
 */
#include "model/derive/causes/running.h"

#include "base/search.h"

/* One sample is too few to stand for all the runs that end at a stack. */
#define LEAST_POOL 2

/* An instant at which the thread's stack is known: it began to wait, or woke another thread. */
struct landmark {
	int64_t time;
	int64_t since; /* what the thread did before this did not lead up to it */
	uint32_t stack;
};

struct thread_runs {
	GArray *glimpses, *landmarks;
};

struct running {
	GHashTable *threads; /* of struct thread_runs */
	GHashTable *pools;   /* arrays of glimpses, by the stack of the landmark that followed */
};

static void free_runs(void *data)
{
	struct thread_runs *runs = data;

	g_array_unref(runs->glimpses);
	g_array_unref(runs->landmarks);
	g_free(runs);
}

/*
 * Short waits are sampled as often as running is, but some are recorded too and must not count
 * twice.
 */
static void add_short_waits(GArray *glimpses, const struct thread_history *thread)
{
	double unrecorded = (double)thread->waiting, sampled = 0, credit = 0.5;

	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);

		unrecorded -= (double)(wait->woken - wait->start);
		sampled += wait->is_listed ? 0 : (double)wait->weight;
	}
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct glimpse glimpse = { wait->start - 1, wait->stack, wait };

		if (wait->is_listed || !wait->weight)
			continue;
		credit += MIN(unrecorded / sampled, 1);
		if (credit >= 1) {
			credit--;
			g_array_append_val(glimpses, glimpse);
		}
	}
}

static struct thread_runs *read_runs(const struct thread_history *thread)
{
	struct thread_runs *runs = g_new(struct thread_runs, 1);

	runs->glimpses = g_array_new(false, false, sizeof(struct glimpse));
	runs->landmarks = g_array_new(false, false, sizeof(struct landmark));
	for (guint i = 0; i < thread->samples->len; i++) {
		const struct glimpse glimpse = { sample_at(thread, i)->time,
						 sample_at(thread, i)->stack, NULL };

		g_array_append_val(runs->glimpses, glimpse);
	}
	add_short_waits(runs->glimpses, thread);
	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);
		const struct landmark landmark = { wait->start, 0, wait->stack };

		if (wait->is_listed && wait->stack && wait->woken > wait->start)
			g_array_append_val(runs->landmarks, landmark);
	}
	for (guint i = 0; i < thread->wake_ups->len; i++) {
		const struct stretch *wait =
			g_array_index(thread->wake_ups, struct wake_up, i).wait;
		const struct landmark landmark = { wait->woken, wait->start, wait->waker_stack };

		g_array_append_val(runs->landmarks, landmark);
	}
	sort_by_time(runs->glimpses);
	sort_by_time(runs->landmarks);
	return runs;
}

static const struct landmark *landmark_at(const struct thread_runs *runs, guint index)
{
	return index < runs->landmarks->len
		       ? &g_array_index(runs->landmarks, struct landmark, index)
		       : NULL;
}

static void fill_pools(struct running *running, const struct thread_runs *runs)
{
	for (guint i = 0; i < runs->glimpses->len; i++) {
		const struct glimpse *glimpse = &g_array_index(runs->glimpses, struct glimpse, i);
		const struct landmark *next = landmark_at(
			runs, FIRST_ABOVE(runs->landmarks, struct landmark, time, glimpse->time));
		GArray *pool;

		if (!next || next->since > glimpse->time)
			continue;
		pool = g_hash_table_lookup(running->pools, GUINT_TO_POINTER(next->stack));
		if (!pool) {
			pool = g_array_new(false, false, sizeof(*glimpse));
			g_hash_table_insert(running->pools, GUINT_TO_POINTER(next->stack), pool);
		}
		g_array_append_vals(pool, glimpse, 1);
	}
}

struct running *running_new(const struct history *history)
{
	struct running *running = g_new(struct running, 1);
	GHashTableIter pools;
	void *pool;

	running->threads = g_hash_table_new_full(NULL, NULL, NULL, free_runs);
	running->pools = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (guint i = 0; i < history->threads->len; i++) {
		struct thread_history *thread = history->threads->pdata[i];
		struct thread_runs *runs = read_runs(thread);

		fill_pools(running, runs);
		/* One that woke nobody is seldom asked about, and is then read again. */
		if (thread->wake_ups->len)
			g_hash_table_insert(running->threads, thread, runs);
		else
			free_runs(runs);
	}
	g_hash_table_iter_init(&pools, running->pools);
	while (g_hash_table_iter_next(&pools, NULL, &pool))
		sort_by_time(pool);
	return running;
}

void running_free(struct running *running)
{
	g_hash_table_unref(running->threads);
	g_hash_table_unref(running->pools);
	g_free(running);
}

/* Earlier samples are preferred, as the causes of earlier waits are known already. */
static struct glimpse borrow(const struct running *running, const struct landmark *end)
{
	const GArray *pool = g_hash_table_lookup(running->pools, GUINT_TO_POINTER(end->stack));
	guint choices;

	if (!pool || pool->len < LEAST_POOL)
		return (struct glimpse){ end->time, end->stack, NULL };
	choices = FIRST_ABOVE(pool, struct glimpse, time, end->time);
	if (choices < LEAST_POOL || choices - LEAST_POOL < pool->len / 8)
		choices = pool->len;
	return g_array_index(pool, struct glimpse, scramble(end->time) % choices);
}

static const struct thread_runs *runs_of(const struct running *running,
					 const struct thread_history *thread)
{
	struct thread_runs *runs = g_hash_table_lookup(running->threads, thread);

	if (!runs) {
		runs = read_runs(thread);
		g_hash_table_insert(running->threads, (void *)thread, runs);
	}
	return runs;
}

struct glimpse running_at(const struct running *running, const struct thread_history *thread,
			  int64_t since, int64_t time, int64_t *until)
{
	const struct thread_runs *runs = runs_of(running, thread);
	const guint ahead = FIRST_ABOVE(runs->landmarks, struct landmark, time, time);
	const struct landmark *end = landmark_at(runs, ahead);
	const struct glimpse *glimpses = (const struct glimpse *)runs->glimpses->data;
	const guint next = FIRST_ABOVE(runs->glimpses, struct glimpse, time, time);
	bool has_earlier, has_later;
	int64_t middle;

	if (ahead)
		since = MAX(since, landmark_at(runs, ahead - 1)->time);
	if (end)
		*until = MIN(*until, end->time);
	has_earlier = next && glimpses[next - 1].time >= since;
	has_later = next < runs->glimpses->len && (!end || glimpses[next].time < end->time);
	if (!has_earlier && !has_later)
		return end ? borrow(running, end) : (struct glimpse){ time, 0, NULL };
	if (!has_later)
		return glimpses[next - 1];
	middle = glimpses[next].time;
	if (has_earlier)
		middle -= (middle - glimpses[next - 1].time) / 2;
	if (has_earlier && time < middle) {
		*until = MIN(*until, middle);
		return glimpses[next - 1];
	}
	*until = MIN(*until, glimpses[next].time);
	return glimpses[next];
}
