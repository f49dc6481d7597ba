/* Who owns the lock that a thread waits for, where the lock keeps that. */
#pragma once

#include "descriptors.h"
#include "reason.h"

#define MAX_FILE_LOCKS 32

/* For a thread in a futex call. */
static __always_inline void read_futex_owner(struct wait_reason *reason, struct task_struct *task,
					     bool is_other)
{
	struct pt_regs *regs = user_registers(task);

	find_futex_owner(reason, saved_arg2(regs), saved_arg3(regs),
			 &(struct lock_memory){ task, is_other });
}

#define FILE_LOCK_OFFSET(name)                                              \
	(bpf_core_type_exists(struct file_lock_core)                        \
		 ? bpf_core_field_offset(struct file_lock_core, flc_##name) \
		 : bpf_core_field_offset(struct file_lock___flat, fl_##name))

#define IS_OURS (1ULL << 32)

/* 0 if nobody waits for the lock. Else its holder's pid, with IS_OURS if `waiter` is first in line.
 */
__noinline __u64 holder_if_contended(__u64 link, __u32 waiter_pid)
{
	const __u64 lock = link - FILE_LOCK_OFFSET(list);
	const __u64 requests = lock + FILE_LOCK_OFFSET(blocked_requests);
	const __u64 first = kernel_word(requests);
	const __u32 first_pid =
		kernel_word(first - FILE_LOCK_OFFSET(blocked_member) + FILE_LOCK_OFFSET(pid));

	if (first == requests)
		return 0;
	return (__u32)kernel_word(lock + FILE_LOCK_OFFSET(pid)) |
	       (first_pid == waiter_pid ? IS_OURS : 0);
}

/* Of the lock that this process is first in line for, or else of the only one that has a line. */
__noinline __u32 find_file_lock_holder(__u64 head, __u32 waiter_pid)
{
	__u64 link = head;
	__u64 last = 0;
	__u64 earlier = 0;

	for (int i = 0; i < MAX_FILE_LOCKS; i++) {
		__u64 holder;

		link = kernel_word(link);
		if (!link || link == head)
			return earlier ? 0 : last;
		holder = holder_if_contended(link, waiter_pid);
		if (holder & IS_OURS)
			return holder;
		if (holder) {
			earlier |= last;
			last = holder;
		}
	}
	/* A search that is cut short has not seen every line. */
	return 0;
}

static __always_inline void read_file_lock_owner(struct wait_reason *reason,
						 struct task_struct *task, __u8 detail)
{
	struct file *file = file_of(task, saved_arg1(user_registers(task)));
	const __u64 locks = (__u64)BPF_CORE_READ(file, f_inode, i_flctx);
	const __u64 list = detail == DETAIL_FLOCK
				   ? bpf_core_field_offset(struct file_lock_context, flc_flock)
				   : bpf_core_field_offset(struct file_lock_context, flc_posix);

	reason->owner_form = OWNER_KERNEL_PID;
	reason->owner = find_file_lock_holder(locks + list, FIELD(task, tgid));
}
