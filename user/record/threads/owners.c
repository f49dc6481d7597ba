#include "record/threads/owners.h"

#include "base/each.h"

/* glibc keeps the word that a join waits on within this distance of a pthread_t. */
#define DESCRIPTOR_BYTES 4096

uint32_t joined_thread(const struct thread *waiter, uint64_t address)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(waiter->process->joinable, GSIZE_TO_POINTER(address)));
}

static bool has_descriptor(const struct thread *thread, uint32_t low_half)
{
	return thread && !thread->has_exited && thread->join_address &&
	       (uint32_t)thread->join_address - low_half < DESCRIPTOR_BYTES;
}

/* The GIL's holder is asked for every 5 ms, and is mostly the same. */
static const struct thread *by_descriptor(const struct threads *threads,
					  const struct thread *waiter, uint32_t low_half)
{
	const struct thread *last = thread_by_id(threads, waiter->polled_id);

	if (has_descriptor(last, low_half))
		return last;
	FOR_EACH_VALUE (const struct thread, thread, waiter->process->threads) {
		if (has_descriptor(thread, low_half))
			return thread;
	}
	return NULL;
}

/* Another PID namespace may have the same tid, and then either could be meant. */
static const struct thread *in_any_process(const struct threads *threads, pid_t inner_tid)
{
	const struct thread *found = NULL;

	FOR_EACH_VALUE (const struct process, process, threads->processes) {
		const struct thread *thread = thread_by_inner_tid(process, inner_tid);

		if (thread && !thread->has_exited && found)
			return NULL;
		if (thread && !thread->has_exited)
			found = thread;
	}
	return found;
}

/* Any thread of a process can release its lock on a file, so it must have only one. */
static const struct thread *only_thread_of(const struct threads *threads, uint32_t kernel_pid)
{
	FOR_EACH_VALUE (const struct thread, thread, threads->by_id) {
		if (thread->process->kernel_pid == kernel_pid && !thread->has_exited)
			return thread->process->live_threads == 1 ? thread : NULL;
	}
	return NULL;
}

uint32_t awaited_thread(const struct threads *threads, const struct thread *waiter,
			const struct wait_reason *reason, bool has_lasted)
{
	const struct thread *owner;

	if (reason->kind == WAIT_FUTEX && joined_thread(waiter, reason->address))
		return joined_thread(waiter, reason->address);
	if (!reason->owner)
		return 0;
	if (reason->owner_form == OWNER_DESCRIPTOR)
		owner = has_lasted ? by_descriptor(threads, waiter, reason->owner) : NULL;
	else if (reason->owner_form == OWNER_KERNEL_PID)
		owner = only_thread_of(threads, reason->owner);
	else
		owner = thread_by_inner_tid(waiter->process, (pid_t)reason->owner);
	if (!owner && has_lasted && reason->is_shared && reason->owner_form == OWNER_TID)
		owner = in_any_process(threads, (pid_t)reason->owner);
	return owner ? owner->id : 0;
}
