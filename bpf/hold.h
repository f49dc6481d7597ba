/*
 * Holds a thread in a probe until the collector has acted on its event. Unlike a stop signal, this
 * is invisible to the app and its parent, and ends by itself.
 */
#pragma once

#include "pids.h"
#include "probe_events.h"
#include "probed_thread.h"

#define HOLD_ROUNDS (1 << 23)

MAP_OF(hold_gates, BPF_MAP_TYPE_ARRAY, __u32, struct hold_gate, 1, BPF_F_MMAPABLE);

static __always_inline volatile struct hold_gate *hold_gate(void)
{
	return bpf_map_lookup_elem(&hold_gates, &(__u32){ 0 });
}

/* Returns whether the hold is over. `code` is any address that the app has mapped. */
static __always_inline bool sleep_a_moment(__u64 since_ns, __u64 code)
{
	const volatile struct hold_gate *gate = hold_gate();
	char byte;

	/* This may sleep, which lets the collector have this CPU on a kernel without preemption. */
	bpf_copy_from_user_task(&byte, 1, (const void *)code, bpf_get_current_task_btf(), 0);
	return !gate || gate->released_ns >= since_ns ||
	       bpf_ktime_get_ns() - since_ns > HOLD_LIMIT_NS;
}

#if FALLBACKS

/* Time for another CPU to take over a holder that is queued on this one. */
#define HOLDER_GRACE_NS 2000000
/* A member of a grant can stop the keeper, and must not tie up a CPU by that. */
#define GRANTED_SPIN_NS 20000000

__u64 holder_task = 0;

enum hold_wait {
	HOLD_GOES_ON,
	HOLD_IS_OVER,
	HOLD_RAN_OUT,
};

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} hold_scratch SEC(".maps");

/* Repeats `step` up to HOLD_ROUNDS times, in functions that are each verified once. */
#define REPEAT(name, step, rounds)                                     \
	__noinline int name(__u64 since_ns, __u64 argument)            \
	{                                                              \
		int result = HOLD_GOES_ON;                             \
		_Pragma("nounroll") for (int i = 0; i < (rounds); i++) \
		{                                                      \
			result = step(since_ns, argument);             \
			if (result)                                    \
				break;                                 \
		}                                                      \
		return result;                                         \
	}
#define REPEAT_LONG(name, step)                    \
	REPEAT(name##_briefly, step, 128)          \
	REPEAT(name##_longer, name##_briefly, 256) \
	REPEAT(name, name##_longer, HOLD_ROUNDS / 128 / 256)

__noinline int look_for_release(__u64 since_ns, __u64 code)
{
	return lacks(FEATURE_SLEEPABLE_UPROBES) || sleep_a_moment(since_ns, code);
}
REPEAT_LONG(await_release, look_for_release)

__noinline int look_for_holder(__u64 since_ns, __u64 slot)
{
	const volatile struct hold_gate *gate = hold_gate();
	struct task_struct *holder = (struct task_struct *)holder_task;
	const __u64 waited_ns = bpf_ktime_get_ns() - since_ns;

	if (!gate || gate->answered_ns[slot % HOLD_SLOTS] >= since_ns)
		return HOLD_IS_OVER;
	/* Then the holder runs before this thread does again. */
	if (waited_ns > HOLDER_GRACE_NS && must_reschedule(current_task()) &&
	    task_state(holder) == TASK_RUNNING &&
	    BPF_CORE_READ(holder, wake_cpu) == (int)bpf_get_smp_processor_id())
		return HOLD_IS_OVER;
	return waited_ns > (settings.grant.confines ? GRANTED_SPIN_NS : HOLD_LIMIT_NS)
		       ? HOLD_RAN_OUT
		       : HOLD_GOES_ON;
}
REPEAT_LONG(await_holder, look_for_holder)

/*
 * A program that cannot sleep cannot wait for probes either: attaching one waits for RCU, and so
 * for the program. It waits only until the keeper's holder has interrupted the thread, which then
 * stops as it leaves the probe.
 */
static __always_inline bool ask_holder(__u64 since_ns)
{
	struct hold_request request = { .since_ns = since_ns,
					.tid = visible_tid(current_task()),
					.slot = bpf_get_smp_processor_id() % HOLD_SLOTS };
	struct probed_thread *thread = probed_thread();

	if (thread)
		thread->held_ns = since_ns;
	return !bpf_ringbuf_output(&hold_scratch, &request, sizeof(request), BPF_RB_FORCE_WAKEUP) &&
	       await_holder(since_ns, request.slot) == HOLD_IS_OVER;
}

#else

struct hold {
	__u64 since_ns, code;
};

static long look_for_release(__u32 round, const struct hold *hold)
{
	return sleep_a_moment(hold->since_ns, hold->code);
}

static __always_inline void await_release(__u64 since_ns, __u64 code)
{
	bpf_loop(HOLD_ROUNDS, look_for_release, &(struct hold){ since_ns, code }, 0);
}

#define ask_holder(since_ns) false

#endif

/*
 * Returns false if the ring is full. Without sleepable uprobes, the hold begins only once the
 * program has ended.
 */
static __always_inline bool send_and_hold(struct pt_regs *regs, struct event_header *event,
					  __u64 size)
{
	volatile struct hold_gate *gate = hold_gate();
	const bool is_sent = send_event(event, size, SEND_NOW);
	const __u64 since_ns = event->time_ns;

	if (!gate)
		return is_sent;
	if (is_sent && gate->abandoned_ns <= gate->released_ns) {
		if (!lacks(FEATURE_SLEEPABLE_UPROBES))
			await_release(since_ns, PT_REGS_IP(regs));
		else if (ask_holder(since_ns))
			return true;
	}
	if (gate->released_ns < since_ns) {
		if (is_sent)
			gate->abandoned_ns = since_ns;
		__sync_fetch_and_add(&gate->unheld, 1);
	}
	return is_sent;
}
