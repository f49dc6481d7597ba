/*
 * Totals who had the CPU while a thread was queued. A stay is divided as it ends: first the time
 * that a quota throttled it, then the run of the task that it replaces, and the rest by the timer's
 * ticks. So the switches in between need no work.
 */
#pragma once

#include "cgroups.h"
#include "pids.h"
#include "queue_totals.h"
#include "queueing.h"
#include "thread.h"
#include "throttles.h"

/* Shorter stays are sampled. */
#define LONG_STAY_NS 1000000
#define TICKS_KEPT 32
#define INSTANT_NS 1024

struct tick {
	__u64 time_ns;
	struct preemptor running;
};

struct ticks {
	__u64 count;
	struct tick latest[TICKS_KEPT];
};

/* Preallocated, as the kernel can allocate little during a switch. */
MAP_OF(queue_sums, BPF_MAP_TYPE_HASH, __u64, struct queue_sum, 16384, 0);
MAP_OF(cpu_ticks, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct ticks, 1, 0);

static __always_inline struct ticks *this_cpus_ticks(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpu_ticks, &zero);
}

/* The idle task is nobody, and so under a grant is any task that is not traced. */
static __always_inline void identify(struct preemptor *who, struct task_struct *task,
				     bool is_traced)
{
	who->tgid = settings.grant.confines && !is_traced ? 0 : FIELD(task, tgid);
	if (!who->tgid)
		return;
	/* A process that has been reaped has lost its other numbers before its last switch. */
	who->pid = observer.level ? visible_pid(task) : who->tgid;
	read_cgroups(&who->cgroups, task);
	BPF_CORE_READ_INTO(&who->name, task, group_leader, comm);
}

static __always_inline void note_tick(struct task_struct *task, bool is_traced)
{
	struct ticks *ticks = this_cpus_ticks();
	struct tick *tick;

	if (!ticks)
		return;
	tick = &ticks->latest[ticks->count++ & (TICKS_KEPT - 1)];
	tick->time_ns = bpf_ktime_get_ns();
	identify(&tick->running, task, is_traced);
}

/* Global, to be verified once. Only the CPU that the thread enters writes its sums. */
GLOBAL_WITH_POINTERS int add_queued(struct thread *thread, const struct preemptor *by,
				    __u64 measured_ns, __u64 sampled_ns)
{
	static const struct queue_sum empty;
	struct queue_sum *sum;
	__u32 key[2];

	if (!thread || !by || !by->tgid || !(measured_ns | sampled_ns))
		return 0;
	key[0] = thread_serial(thread);
	key[1] = by->tgid;
	sum = bpf_map_lookup_elem(&queue_sums, key);
	if (!sum) {
		bpf_map_update_elem(&queue_sums, key, &empty, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&queue_sums, key);
		if (!sum) {
			count_loss(LOSS_PREEMPTOR);
			return 0;
		}
	}
	sum->by = *by;
	sum->updated_ns = thread->resumed_ns;
	sum->measured_ns += measured_ns;
	sum->sampled_ns += sampled_ns;
	return 0;
}

/* The time that a tick stands for. While the queue was throttled, the CPU was no use to it. */
__noinline __u64 tick_weight(__u64 queue, __u64 time_ns)
{
	if (queue &&
	    throttled_since(queue, time_ns - INSTANT_NS) - throttled_since(queue, time_ns) >
		    INSTANT_NS / 2)
		return 0;
	return settings.wait_period_ns;
}

/* Blames whoever ran at each tick of the stay before `until_ns`. */
__noinline int add_ticks(thread_handle handle, __u64 queue, __u64 until_ns)
{
	struct thread *thread = thread_at(handle);
	const struct ticks *ticks = this_cpus_ticks();

	if (!thread || !ticks)
		return 0;
	for (__u32 age = 1; age <= TICKS_KEPT; age++) {
		const struct tick *tick = &ticks->latest[(ticks->count - age) & (TICKS_KEPT - 1)];

		if (tick->time_ns <= thread->resumed_ns - thread->stay_ns)
			break;
		if (tick->time_ns < until_ns)
			add_queued(thread, &tick->running, 0, tick_weight(queue, tick->time_ns));
	}
	return 0;
}

/* A part of the stay counts as itself if the stay is long, and else for its share of the sample. */
static __always_inline void add_part(struct thread *thread, const struct preemptor *by,
				     __u64 part_ns)
{
	if (thread->stay_ns >= LONG_STAY_NS)
		add_queued(thread, by, part_ns, 0);
	else
		add_queued(thread, by, 0, part_ns * thread->stay_weight_ns / thread->stay_ns);
}

/* For the thread of `next`, whose stay has just ended. */
__attribute__((unused)) static __noinline void total_stay(struct thread *thread,
							  struct task_struct *prev,
							  struct task_struct *next,
							  bool prev_is_traced)
{
	const __u64 now = thread->resumed_ns;
	const __u64 queue = note_throttle(next, now);
	struct preemptor by = { .tgid = THROTTLED, .pid = thread_pid(thread) };
	__u64 ran_ns = time_on_cpu(prev);

	if (queue) {
		read_cgroups(&by.cgroups, next);
		add_part(thread, &by, throttled_since(queue, now - thread->stay_ns));
	}
	if (ran_ns > thread->stay_ns)
		ran_ns = thread->stay_ns;
	identify(&by, prev, prev_is_traced);
	add_part(thread, &by, ran_ns - throttled_since(queue, now - ran_ns));
	/* A tick in a sampled stay would stand for too much. */
	if (ran_ns < thread->stay_ns && thread->stay_ns >= LONG_STAY_NS)
		add_ticks(handle_of(thread), queue, now - ran_ns);
}
