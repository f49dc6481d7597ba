/* When a CPU quota stopped a run queue, which is one cgroup's on one CPU. */
#pragma once

#include "common.h"

#define THROTTLES_KEPT 8

struct throttle {
	__u64 start_ns;
	__u64 end_ns;
};

struct throttles {
	__u64 total_ns;
	__u64 count;
	struct throttle latest[THROTTLES_KEPT];
};

/* By the queue's address. */
MAP_OF(throttle_scratch, BPF_MAP_TYPE_LRU_HASH, __u64, struct throttles, 4096, 0);

/*
 * By its own quota or an ancestor's. Before Linux 6.6 the only such clock slows with a busy CPU's
 * frequency, so the time can be too low.
 */
static __always_inline __u64 throttled_total(struct task_struct *task)
{
	if (bpf_core_field_exists(task->se.cfs_rq->throttled_clock_self_time))
		return BPF_CORE_READ(task, se.cfs_rq, throttled_clock_self_time);
	if (bpf_core_field_exists(task->se.cfs_rq->throttled_clock_pelt_time))
		return BPF_CORE_READ(task, se.cfs_rq, throttled_clock_pelt_time);
	if (bpf_core_field_exists(task->se.cfs_rq->throttled_clock_task_time))
		return BPF_CORE_READ(task, se.cfs_rq, throttled_clock_task_time);
	return 0;
}

/*
 * The first task to run after a throttle finds that the kernel's total has grown, and dates the
 * throttle for those behind it. Returns the task's queue, or 0 if that was never throttled.
 */
static __always_inline __u64 note_throttle(struct task_struct *task, __u64 now)
{
	static const struct throttles none;
	const __u64 total_ns = throttled_total(task);
	struct throttles *known;
	struct throttle *last;
	__u64 grown_ns;
	__u64 earliest_ns;
	__u64 queue;

	if (!total_ns)
		return 0;
	queue = (__u64)BPF_CORE_READ(task, se.cfs_rq);
	known = bpf_map_lookup_elem(&throttle_scratch, &queue);
	/* A total that fell is another cgroup's, at the same address. */
	if (!known || total_ns < known->total_ns) {
		bpf_map_update_elem(&throttle_scratch, &queue, &none, BPF_ANY);
		known = bpf_map_lookup_elem(&throttle_scratch, &queue);
		if (!known)
			return 0;
	}
	grown_ns = total_ns - known->total_ns;
	if (!grown_ns)
		return queue;
	earliest_ns = known->latest[(known->count - 1) & (THROTTLES_KEPT - 1)].end_ns;
	last = &known->latest[known->count++ & (THROTTLES_KEPT - 1)];
	last->start_ns = grown_ns < now - earliest_ns ? now - grown_ns : earliest_ns;
	last->end_ns = now;
	known->total_ns = total_ns;
	return queue;
}

/*
 * Time before the throttles that are kept is taken to be like theirs. Global, to be verified once.
 */
__noinline __u64 throttled_since(__u64 queue, __u64 since_ns)
{
	const struct throttles *known =
		queue ? bpf_map_lookup_elem(&throttle_scratch, &queue) : NULL;
	const struct throttle *oldest;
	__u64 total_ns = 0;
	__u64 span_ns;

	if (!known)
		return 0;
	for (__u32 age = 1; age <= THROTTLES_KEPT; age++) {
		const struct throttle *each =
			&known->latest[(known->count - age) & (THROTTLES_KEPT - 1)];

		if (each->end_ns <= since_ns)
			return total_ns;
		if (each->start_ns <= since_ns)
			return total_ns + each->end_ns - since_ns;
		total_ns += each->end_ns - each->start_ns;
	}
	oldest = &known->latest[known->count & (THROTTLES_KEPT - 1)];
	span_ns =
		known->latest[(known->count - 1) & (THROTTLES_KEPT - 1)].end_ns - oldest->start_ns;
	return total_ns + ((oldest->start_ns - since_ns) * ((total_ns << 10) / span_ns) >> 10);
}
