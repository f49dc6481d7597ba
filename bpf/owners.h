/* Who owns the lock that a thread waits for, where the lock keeps that. */
#pragma once

#include "descriptors.h"
#include "reason.h"

#define FUTEX_TID_MASK 0x3fffffff
#define FUTEX_WAITERS 0x80000000
#define LARGEST_TID (4 << 20)

/* glibc's write-locked rwlock, and where that and its mutex keep their owners. */
#define RWLOCK_CONTENDED 3
#define RWLOCK_WRITER_OFFSET 16
#define MUTEX_OWNER_OFFSET 8
/* musl's locked stream, and the bits of a mutex's type that make it keep an owner. */
#define STREAM_CONTENDED 0x40000000
#define MUSL_OWNED_TYPES 0xf
#define MUSL_SHARED_TYPE 0x80

#define MAX_FILE_LOCKS 32

/* 0 if it cannot be read. Reading another thread's memory may sleep. */
static __always_inline __u64 read_user_word(struct task_struct *task, bool is_other, __u64 address,
					    __u32 size)
{
	__u64 word = 0;

	if (is_other)
		bpf_copy_from_user_task(&word, size, (const void *)address, task, 0);
	else
		bpf_probe_read_user(&word, size, (const void *)address);
	return word;
}

/*
 * A robust mutex of glibc's has its owner in the word, and again after it. Many of musl's objects
 * have a small count there, so of those it must be a mutex of a type that keeps one.
 */
static __always_inline __u32 owner_in_word(struct task_struct *task, bool is_other, __u64 word)
{
	const __u32 tid = read_user_word(task, is_other, word, 4) & FUTEX_TID_MASK;
	__u32 type;

	if (read_user_word(task, is_other, word + MUTEX_OWNER_OFFSET, 4) == tid)
		return tid;
	if (word % 8 != 4)
		return 0;
	type = read_user_word(task, is_other, word - 4, 4) & ~MUSL_SHARED_TYPE;
	return type <= MUSL_OWNED_TYPES && type ? tid : 0;
}

/* For a thread in a futex call. */
static __always_inline void read_futex_owner(struct wait_reason *reason, struct task_struct *task,
					     bool is_other)
{
	const struct pt_regs *regs = user_registers(task);
	const __u64 word = reason->address;
	const __u32 value = saved_arg3(regs);
	__u64 after;

	reason->owner_form = OWNER_TID;
	reason->owner = 0;
	if (is_pi_lock(saved_arg2(regs) & FUTEX_COMMAND) ||
	    (value ^ STREAM_CONTENDED) - 1 < LARGEST_TID) {
		reason->owner = read_user_word(task, is_other, word, 4) & FUTEX_TID_MASK;
	} else if (value == MUTEX_CONTENDED) {
		/* A mutex has its owner and its count of users here, and a stream a pthread_t. */
		after = read_user_word(task, is_other, word + MUTEX_OWNER_OFFSET, 8);
		reason->owner = after >> 32 ? after : 0;
		reason->owner_form = (__u32)after > LARGEST_TID ? OWNER_DESCRIPTOR : OWNER_TID;
	} else if (value == RWLOCK_CONTENDED) {
		reason->owner =
			read_user_word(task, is_other, (word & ~7ULL) + RWLOCK_WRITER_OFFSET, 4);
	} else if ((value ^ FUTEX_WAITERS) - 1 < LARGEST_TID) {
		reason->owner = owner_in_word(task, is_other, word);
	}
}

#define FILE_LOCK_OFFSET(name)                                              \
	(bpf_core_type_exists(struct file_lock_core)                        \
		 ? bpf_core_field_offset(struct file_lock_core, flc_##name) \
		 : bpf_core_field_offset(struct file_lock___flat, fl_##name))

static __always_inline __u64 kernel_word(__u64 address)
{
	__u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (const void *)address);
	return word;
}

struct blocker_search {
	__u64 head, link;
	__u32 waiter_pid, blocker_pid, blockers;
};

static long try_file_lock(__u32 round, struct blocker_search *search)
{
	__u64 lock, requests, first;

	search->link = kernel_word(search->link);
	if (!search->link || search->link == search->head)
		return 1;
	lock = search->link - FILE_LOCK_OFFSET(list);
	requests = lock + FILE_LOCK_OFFSET(blocked_requests);
	first = kernel_word(requests);
	if (first == requests)
		return 0;
	search->blocker_pid = kernel_word(lock + FILE_LOCK_OFFSET(pid));
	search->blockers++;
	if ((__u32)kernel_word(first - FILE_LOCK_OFFSET(blocked_member) + FILE_LOCK_OFFSET(pid)) !=
	    search->waiter_pid)
		return 0;
	search->blockers = 1;
	return 1;
}

/* The lock that this process is first in line for, or else the only one that has a line. */
static __always_inline void read_file_lock_owner(struct wait_reason *reason,
						 struct task_struct *task, __u8 detail)
{
	struct file *file = file_of(task, saved_arg1(user_registers(task)));
	const __u64 locks = (__u64)BPF_CORE_READ(file, f_inode, i_flctx);
	struct blocker_search search = { .waiter_pid = task->tgid };

	search.head = search.link =
		locks + (detail == DETAIL_FLOCK
				 ? bpf_core_field_offset(struct file_lock_context, flc_flock)
				 : bpf_core_field_offset(struct file_lock_context, flc_posix));
	/* A search that is cut short has not seen every line. */
	if (bpf_loop(MAX_FILE_LOCKS, try_file_lock, &search, 0) == MAX_FILE_LOCKS)
		search.blockers = 0;
	reason->owner_form = OWNER_KERNEL_PID;
	reason->owner = search.blockers == 1 ? search.blocker_pid : 0;
}

static long key_in_mapping(struct task_struct *task, struct vm_area_struct *mapping, __u64 *key)
{
	const __u64 offset = mapping->vm_pgoff * settings.page_size + *key - mapping->vm_start;

	*key = mapping->vm_flags & VM_SHARED ? file_key(BPF_CORE_READ(mapping, vm_file), offset)
					     : 0;
	return 0;
}

/* 0 unless the futex is in memory that processes share. */
static __always_inline __u64 shared_key(struct task_struct *task, const struct wait_reason *reason)
{
	__u64 key = reason->address;

	return reason->is_shared && !bpf_find_vma(task, key, key_in_mapping, &key, 0) ? key : 0;
}
