/* Process and thread numbers as unspool's PID namespace has them. */
#pragma once

#include "arch.h"
#include "common.h"

/* Learnt at the first snapshot, which runs in unspool. Nothing is traced before it. */
struct {
	__u64 started_ns;
	__u64 pid_namespace;
	__u32 level;
} observer = {};

static __always_inline struct upid *number_at(struct pid *pid, __u32 level)
{
	return (struct upid *)((char *)pid + bpf_core_field_offset(pid->numbers) +
			       (__u64)level * bpf_core_type_size(struct upid));
}

static __always_inline void learn_observer(void)
{
	struct pid *pid = BPF_CORE_READ(current_task(), thread_pid);
	struct upid *number;

	if (FALLBACKS)
		learn_registers_offset(current_task());
	observer.level = BPF_CORE_READ(pid, level);
	number = number_at(pid, observer.level);
	observer.pid_namespace = (__u64)BPF_CORE_READ(number, ns);
	memory_fence();
	observer.started_ns = bpf_ktime_get_ns();
}

/* 0 for a task that unspool cannot see. */
static __always_inline __u32 visible_tid(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = number_at(pid, observer.level);

	if (!pid || BPF_CORE_READ(pid, level) < observer.level ||
	    (__u64)BPF_CORE_READ(number, ns) != observer.pid_namespace)
		return 0;
	return BPF_CORE_READ(number, nr);
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
	return visible_tid(BPF_CORE_READ(task, group_leader));
}

/* The number that the thread itself gets from gettid. */
static __always_inline __u32 inner_tid(struct task_struct *task)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = number_at(pid, BPF_CORE_READ(pid, level));

	return BPF_CORE_READ(number, nr);
}
