/*
 * While a thread sleeps on a lock, every release wakes somebody. So a wait is cut at each release
 * of its lock, and each piece belongs to the thread that made the release at its end.
 */
#include "model/derive/causes/holders.h"

#include "base/search.h"

/* Two waits for the GIL with less running between them are rounds of the same request. */
#define LEAST_GIL_HOLD_NS 500000

struct release {
	int64_t time;
	struct thread_history *thread;
	uint32_t stack;
};

struct lock {
	int64_t process_id, address;
	GArray *releases;
};

struct holders {
	GHashTable *locks; /* a set */
};

static guint hash_lock(const void *data)
{
	const struct lock *lock = data;

	return g_int64_hash(&lock->address) * 31 + g_int64_hash(&lock->process_id);
}

static gboolean are_same_lock(const void *left, const void *right)
{
	const struct lock *a = left, *b = right;

	return a->process_id == b->process_id && a->address == b->address;
}

static void free_lock(void *data)
{
	g_array_unref(((struct lock *)data)->releases);
	g_free(data);
}

static struct lock *lock_of(const struct holders *holders, const struct stretch *wait)
{
	return g_hash_table_lookup(holders->locks,
				   &(struct lock){ wait->thread->process_id, wait->address, NULL });
}

static void add_release(struct holders *holders, const struct stretch *wait, struct release release)
{
	struct lock *lock = lock_of(holders, wait);

	if (!lock) {
		lock = g_new(struct lock, 1);
		*lock = (struct lock){ wait->thread->process_id, wait->address,
				       g_array_new(false, false, sizeof(release)) };
		g_hash_table_add(holders->locks, lock);
	}
	g_array_append_val(lock->releases, release);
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

		if (!wait->address)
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
	GHashTableIter locks;
	void *lock;

	holders->locks = g_hash_table_new_full(hash_lock, are_same_lock, free_lock, NULL);
	for (guint i = 0; i < history->threads->len; i++)
		add_releases(holders, history, history->threads->pdata[i]);
	g_hash_table_iter_init(&locks, holders->locks);
	while (g_hash_table_iter_next(&locks, &lock, NULL))
		sort_by_time(((struct lock *)lock)->releases);
	return holders;
}

void holders_free(struct holders *holders)
{
	g_hash_table_unref(holders->locks);
	g_free(holders);
}

struct holder holder_at(const struct holders *holders, const struct stretch *wait, int64_t time)
{
	const struct lock *lock = wait->address ? lock_of(holders, wait) : NULL;
	struct holder holder = { wait->owner, 0, wait->start, wait->woken };
	const struct release *releases;
	guint next;

	if (!wait->address && wait->waker)
		return (struct holder){ wait->waker, wait->waker_stack, wait->start, wait->woken };
	if (!lock)
		return holder;
	releases = (const struct release *)lock->releases->data;
	next = FIRST_ABOVE(lock->releases, struct release, time, time);

	/* The owner was read as the wait began, and is stale after any release. */
	if (next && releases[next - 1].time > wait->start)
		holder = (struct holder){ NULL, 0, releases[next - 1].time, wait->woken };
	/* A wait for the GIL times out every 5 ms, and the holder is only asked to drop it then. */
	if (next < lock->releases->len && (releases[next].time <= wait->woken || wait->is_gil)) {
		holder.thread =
			releases[next].thread == wait->thread ? NULL : releases[next].thread;
		holder.release_stack = releases[next].stack;
		holder.until = MIN(releases[next].time, wait->woken);
	}
	return holder;
}
