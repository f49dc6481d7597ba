/* Totals every wait, in a few slots of the thread's own. */
#pragma once

#include "thread.h"

static __always_inline bool slot_is_for(const struct wait_slot *slot,
					const struct wait_reason *reason)
{
	return slot->address == reason->address && slot->syscall == reason->syscall &&
	       slot->kind == reason->kind && slot->generation;
}

static __always_inline void add_wait(struct wait_sum *sum, __u64 wait_ns, bool is_short)
{
	sum->count++;
	sum->total_ns += wait_ns;
	sum->short_ns += is_short ? wait_ns : 0;
	if (wait_ns > sum->max_ns)
		sum->max_ns = wait_ns;
}

enum slot_search {
	SLOT_FOUND,
	SLOT_NEW,
	SLOT_NONE
};

/* Leaves last_slot at the slot for the thread's reason. Global, to be verified only once. */
__noinline int find_wait_slot(thread_handle handle)
{
	struct thread *thread = thread_at(handle);
	struct wait_slot_event evicted = { .header.type = EVENT_WAIT_SLOT };
	const struct wait_reason *reason;
	struct wait_slot *slot;
	__u32 victim;

	if (!thread)
		return SLOT_NONE;
	reason = &thread->totals.reason;
	for (int i = 0; i < WAIT_SLOTS; i++) {
		if (slot_is_for(&thread->totals.slots[i], reason)) {
			thread->last_slot = i;
			return SLOT_FOUND;
		}
	}

	victim = thread->next_victim & (WAIT_SLOTS - 1);
	slot = &thread->totals.slots[victim];
	if (slot->generation) {
		evicted.header.thread = thread_serial(thread);
		evicted.header.subtype = victim;
		evicted.slot = *slot;
		if (!send_event(&evicted.header, sizeof(evicted), SEND_LATER))
			return SLOT_NONE;
	}
	slot->address = reason->address;
	slot->syscall = reason->syscall;
	slot->kind = reason->kind;
	slot->generation++;
	slot->sum = (struct wait_sum){};
	thread->last_slot = victim;
	thread->next_victim = victim + 1;
	return SLOT_NEW;
}

static __always_inline struct wait_slot *last_wait_slot(struct thread *thread)
{
	return &thread->totals.slots[thread->last_slot & (WAIT_SLOTS - 1)];
}

/* Adds the wait that has just ended. Returns whether its reason is new to the thread. */
static __always_inline bool total_wait(struct thread *thread, __u64 wait_ns, bool is_short)
{
	int search = SLOT_FOUND;
	__u64 kind;

	if (!slot_is_for(last_wait_slot(thread), &thread->totals.reason))
		search = find_wait_slot(handle_of(thread));
	if (search != SLOT_NONE) {
		add_wait(&last_wait_slot(thread)->sum, wait_ns, is_short);
		return search == SLOT_NEW;
	}
	kind = thread->totals.reason.kind;
	if (kind < WAIT_KINDS)
		add_wait(&thread->totals.spilled[kind], wait_ns, is_short);
	count_loss(LOSS_WAIT_DETAIL);
	return false;
}
