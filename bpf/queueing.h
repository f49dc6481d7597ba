/* The scheduler's own account of time on a run queue, where the kernel is built to keep one. */
#pragma once

#include "common.h"

static __always_inline __u64 run_delay(struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info.run_delay) ? FIELD(task, sched_info.run_delay)
								 : 0;
}

/* How long the task has been queued since its run delay was `earlier_ns`. */
static __always_inline bool read_time_queued(struct task_struct *task, __u64 earlier_ns,
					     __u64 *queued_ns)
{
	__u64 queued_at;

	if (!bpf_core_field_exists(task->sched_info.run_delay) ||
	    !bpf_core_field_exists(task->se.cfs_rq))
		return false;
	*queued_ns = run_delay(task) - earlier_ns;
	queued_at = FIELD(task, sched_info.last_queued);
	if (queued_at)
		*queued_ns += BPF_CORE_READ(task, se.cfs_rq, rq, clock) - queued_at;
	return true;
}

/* How long the task that is leaving the CPU has been on it; 0 if the kernel does not say. */
static __always_inline __u64 time_on_cpu(struct task_struct *task)
{
	__s64 ran_ns;

	if (!bpf_core_field_exists(task->sched_info.last_arrival) ||
	    !bpf_core_field_exists(task->se.cfs_rq))
		return 0;
	ran_ns = BPF_CORE_READ(task, se.cfs_rq, rq, clock) - FIELD(task, sched_info.last_arrival);
	return ran_ns > 0 ? ran_ns : 0;
}
