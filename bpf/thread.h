/* What is kept for each traced thread. A thread is traced exactly if it has this. */
#pragma once

#include "arch.h"
#include "cgroups.h"
#include "common.h"
#include "grant.h"
#include "probed_thread.h"
#include "thread_events.h"

#define EEXIST 17

struct thread {
	/* Odd while `totals` is being changed, so that a snapshot can retry. */
	__u32 sequence;
	__u8 is_guessed; /* its phase was read from the task, and no switch has confirmed it */
	__u8 is_new;	 /* has never run, so it has no stack of its own yet */
	__u8 is_pending; /* `off_cpu` waits for its stack */
	__u8 last_slot;
	__u32 last_cpu;
	__u8 next_victim;
	__u8 interrupted_kind; /* of its last wait in a call, for restart_syscall */
	__u8 interrupted_class;
	__u8 has_met_debugger;
	__u64 resumed_ns;
	__u64 run_delay_ns;    /* the scheduler's total of time queued, as the wait began */
	__u64 record_after_ns; /* if the wait lasts until then, it is listed or sampled */
	__s64 wait_until_sample_ns;
	__s64 queue_until_sample_ns;
	__u64 first_wait_budget_ns; /* limits the stacks taken of first waits */
	__u64 waker_ns;		    /* the wake-up that off_cpu.waker describes */

	__u64 syscall_start_ns; /* 0 outside a hooked call */
	__s32 syscall;
	__s32 syscall_fd;

	struct thread_event totals;
	struct off_cpu_event off_cpu;
	struct object_event object;

	__u64 waker_stack_address;
	union {
		__u64 is_claimed; /* in task storage */
		__u64 handle;	  /* in the table */
	};
	__u64 reported_wait_ns; /* the start of the last wait that a snapshot reported */
	__u32 reported_epoch;
	__u32 reported_owner;

	__u64 stay_ns;		 /* its last stay in the run queue that was long or sampled */
	__u64 stay_weight_ns;	 /* what that stands for as a sample */
	__u64 syscall_file;	 /* the address of syscall_fd's file as the call began, or 0 */
	__u64 syscall_waited_ns; /* its total of waiting then */
	__u8 is_held;		 /* by the keeper's holder; see hold.h */
};

typedef HANDLE_TYPE(struct thread) thread_handle;
#define thread_at(handle) object_at(threads, __u64, handle)

#if FALLBACKS

/* By the address of the task. */
MAP_OF(threads, BPF_MAP_TYPE_HASH, __u64, struct thread, 1, BPF_F_NO_PREALLOC);

static __always_inline struct thread *stored_thread(struct task_struct *task)
{
	return bpf_map_lookup_elem(&threads, &task);
}

/* An iterator and a hook may adopt one task at the same time. Only the first gets it. */
static __always_inline struct thread *store_thread(struct task_struct *task)
{
	static const struct thread empty;
	const long error = bpf_map_update_elem(&threads, &task, &empty, BPF_NOEXIST);
	struct thread *thread = error ? NULL : stored_thread(task);

	if (thread)
		bpf_probe_read_kernel(&thread->handle, sizeof(thread->handle), &task);
	else if ((int)error != -EEXIST)
		count_loss(LOSS_THREAD_TABLE);
	return thread;
}

static __always_inline void forget_thread(struct task_struct *task)
{
	bpf_map_delete_elem(&threads, &task);
}

#else

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

static __always_inline struct thread *stored_thread(struct task_struct *task)
{
	/* Most untraced tasks have no storage at all, which saves the helper call. */
	return task->bpf_storage ? bpf_task_storage_get(&threads, task, NULL, 0) : NULL;
}

static __always_inline struct thread *store_thread(struct task_struct *task)
{
	struct thread *thread =
		bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);

	if (!thread) {
		count_loss(LOSS_THREAD);
		return NULL;
	}
	return __sync_val_compare_and_swap(&thread->is_claimed, 0, 1) ? NULL : thread;
}

static __always_inline void forget_thread(struct task_struct *task)
{
	bpf_task_storage_delete(&threads, task);
}

#endif

/* The last totals of threads that ended while the ring was full. */
MAP_OF(unsent_ends, BPF_MAP_TYPE_HASH, __u32, struct thread_event, 16384, BPF_F_NO_PREALLOC);

static __always_inline struct thread *thread_of(struct task_struct *task)
{
	struct thread *thread = stored_thread(task);

	/* Without a serial number, another CPU is still setting it up. */
	return thread && thread->totals.header.thread && !has_gained_privileges(task) ? thread
										      : NULL;
}

static __always_inline __u32 thread_serial(const struct thread *thread)
{
	return thread->totals.header.thread;
}

static __always_inline __u32 thread_pid(const struct thread *thread)
{
	return thread->totals.identity.pid;
}

/* Where a fence would cost more than the change, a snapshot checks the sums instead. */
static __always_inline void fence_if_cheap(void)
{
	if (HAS_CHEAP_FENCE)
		memory_fence();
	barrier();
}

static __always_inline void begin_change(struct thread *thread)
{
	thread->sequence++;
	fence_if_cheap();
}

static __always_inline void end_change(struct thread *thread)
{
	fence_if_cheap();
	thread->sequence++;
}

static __always_inline void read_names(struct thread_identity *identity, struct task_struct *task)
{
	bpf_core_read(identity->name, THREAD_NAME_BYTES, &task->comm);
	BPF_CORE_READ_INTO(&identity->process_name, task, group_leader, comm);
	/* The kernel may have cleared it by the end. */
	if (FIELD(task, clear_child_tid))
		identity->join_address = (__u64)BPF_CORE_READ(task, clear_child_tid);
}

/* Adds what the kernel itself keeps count of. */
static __always_inline void complete_totals(struct thread_event *totals, struct task_struct *task)
{
	__u32 mask_bytes = bpf_core_field_size(task->cpus_mask);

	read_names(&totals->identity, task);
	read_cgroups(&totals->cgroups, task);
	totals->minor_faults = FIELD(task, min_flt);
	totals->major_faults = FIELD(task, maj_flt);
	if (mask_bytes > sizeof(totals->allowed_cpus))
		mask_bytes = sizeof(totals->allowed_cpus);
	bpf_core_read(totals->allowed_cpus, mask_bytes, &task->cpus_mask);
}

/* Sends the last totals of a running thread. */
static __always_inline void end_thread(struct thread *thread, struct task_struct *task, __u64 now)
{
	struct thread_event *totals = &thread->totals;

	totals->phase_ns[PHASE_RUNNING] += now - totals->since_ns;
	totals->since_ns = now;
	totals->header.subtype = THREAD_ENDED;
	complete_totals(totals, task);
	if (!send_event(&totals->header, sizeof(*totals), SEND_LATER) &&
	    bpf_map_update_elem(&unsent_ends, &totals->header.thread, totals, BPF_ANY))
		count_loss(LOSS_THREAD_END);
	end_probed_thread(task);
}
