/*
 * While a thread sleeps on a lock, every release wakes somebody. So a wait is cut at each release
 * of its lock, and each piece belongs to the thread that made the release at its end.
 */
#include "model/derive/causes/holders.h"

#include "base/each.h"
#include "base/search.h"

/* Two waits for the GIL with less running between them are rounds of the same request. */
#define LEAST_GIL_HOLD_NS 500000

struct release {
	int64_t time;
	struct thread_history *thread;
	uint32_t stack;
};

struct holders {
	GHashTable *releases; /* by lock, each a GArray */
};

static GArray *releases_of(const struct holders *holders, const struct stretch *wait)
{
	return g_hash_table_lookup(holders->releases, GUINT_TO_POINTER(wait->lock));
}

static void add_release(struct holders *holders, const struct stretch *wait, struct release release)
{
	GArray *releases = releases_of(holders, wait);

	if (!releases) {
		releases = g_array_new(false, false, sizeof(release));
		g_hash_table_insert(holders->releases, GUINT_TO_POINTER(wait->lock), releases);
	}
	g_array_append_val(releases, release);
}

/* A signal also ends a wait for a lock. Only the kernel's frames can tell it from a release. */
static bool was_released(const struct history *history, const struct stretch *wait)
{
	const uint32_t flags = call_tree_stack(&history->tree, wait->waker_stack).flags;

	return wait->waker && (flags & STACK_UNLOCKS || !(flags & STACK_HAS_KERNEL));
}

/* A thread that starts to wait for the GIL without having asked for it was just made to drop it. */
static bool dropped_gil(const struct history *history, const struct stretch *wait,
			int64_t last_wait_end)
{
	return wait->is_gil && wait->stack && wait->start - last_wait_end > LEAST_GIL_HOLD_NS &&
	       !(call_tree_stack(&history->tree, wait->stack).flags & STACK_ASKS_FOR_GIL);
}

static void add_releases(struct holders *holders, const struct history *history,
			 struct thread_history *thread)
{
	int64_t last_wait_end = 0;

	for (guint i = 0; i < thread->stretches->len; i++) {
		const struct stretch *wait = stretch_at(thread, i);

		if (!wait->lock)
			continue;
		if (was_released(history, wait))
			add_release(
				holders, wait,
				(struct release){ wait->woken, wait->waker, wait->waker_stack });
		if (dropped_gil(history, wait, last_wait_end))
			add_release(holders, wait,
				    (struct release){ wait->start, thread, wait->stack });
		last_wait_end = wait->end;
	}
}

struct holders *holders_new(const struct history *history)
{
	struct holders *holders = g_new(struct holders, 1);

	holders->releases = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (guint i = 0; i < history->threads->len; i++)
		add_releases(holders, history, history->threads->pdata[i]);
	FOR_EACH_VALUE (GArray, releases, holders->releases)
		sort_by_time(releases);
	return holders;
}

void holders_free(struct holders *holders)
{
	g_hash_table_unref(holders->releases);
	g_free(holders);
}

struct holder holder_at(const struct holders *holders, const struct stretch *wait, int64_t time)
{
	const GArray *lock = wait->lock ? releases_of(holders, wait) : NULL;
	struct holder holder = { wait->owner, 0, wait->start, wait->woken };
	const struct release *releases;
	guint next;

	if (!wait->address && wait->waker)
		return (struct holder){ wait->waker, wait->waker_stack, wait->start, wait->woken };
	if (!lock)
		return holder;
	releases = (const struct release *)lock->data;
	next = FIRST_ABOVE(lock, struct release, time, time);

	/* The owner was read as the wait began, and is stale after any release. */
	if (next && releases[next - 1].time > wait->start)
		holder = (struct holder){ NULL, 0, releases[next - 1].time, wait->woken };
	/* A wait for the GIL times out every 5 ms, and the holder is only asked to drop it then. */
	if (next < lock->len && (releases[next].time <= wait->woken || wait->is_gil)) {
		holder.thread =
			releases[next].thread == wait->thread ? NULL : releases[next].thread;
		holder.release_stack = releases[next].stack;
		holder.until = MIN(releases[next].time, wait->woken);
	}
	return holder;
}
