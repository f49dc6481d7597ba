/*
 * Keeps each thread's running, runnable and waiting time. A waker only notes the time of the
 * wake-up; all the sums are made at switches, where the scheduler allows one writer at a time.
 */
#include "adopt.h"
#include "debugger.h"
#include "object.h"
#include "owners.h"
#include "preemptors.h"
#include "reason.h"
#include "shared_words.h"
#include "short_waits.h"
#include "stack.h"
#include "wait_totals.h"

/* The first wait on each futex gets a stack, which tells its kind. These limit the rate of that. */
#define FIRST_WAIT_BURST 32ULL
#define FIRST_WAIT_GAP_NS 20000000ULL

/*
 * The task that this CPU was last seen to switch to, or NEEDS_LOOKUP if that thread is due a stack.
 * It spares all other tasks a lookup as they resume.
 */
MAP_OF(last_switch, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, int, 1, 0);
#define NEEDS_LOOKUP (-1)

static __always_inline int *switched_to(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&last_switch, &zero);
}

MAP_OF(short_wait_budget, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, __u64, 1, 0);

static __always_inline bool may_record_short_wait(__u64 now)
{
	__u32 zero = 0;
	__u64 *until_ns =
		settings.short_wait_gap_ns ? bpf_map_lookup_elem(&short_wait_budget, &zero) : NULL;

	return until_ns && short_wait_allowed(until_ns, settings.short_wait_gap_ns, now);
}

static __always_inline void send_off_cpu(struct thread *thread)
{
	thread->is_pending = false;
	if (!send_event(&thread->off_cpu.header, sizeof(thread->off_cpu), SEND_LATER))
		count_loss(LOSS_OFF_CPU);
}

static __always_inline void note_resync(struct thread *thread)
{
	if (!thread->is_guessed)
		count_loss(LOSS_RESYNC);
}

static __always_inline void note_cpu(struct thread *thread)
{
	__u32 cpu = bpf_get_smp_processor_id();

	if (cpu == thread->last_cpu)
		return;
	thread->totals.migrations += thread->last_cpu != NO_CPU;
	thread->totals.used_cpus[cpu / 64 % CPU_MASK_WORDS] |= 1ULL << (cpu % 64);
	thread->last_cpu = cpu;
}

static __always_inline void begin_wait(struct thread *thread, struct task_struct *task,
				       unsigned int state, __u64 now)
{
	struct wait_reason *reason = &thread->totals.reason;
	__s64 until_recorded;

	/* Read the owner now, since it is cleared before the wake-up. */
	if (read_reason(thread, task, state))
		read_futex_owner(reason, task, false);
	until_recorded = (__s64)threshold_of(reason->call_class);
	if (thread->wait_until_sample_ns < until_recorded)
		until_recorded = thread->wait_until_sample_ns;
	thread->record_after_ns = now + until_recorded;
	thread->run_delay_ns = run_delay(task);
	thread->totals.phase = PHASE_WAITING;
}

static __always_inline void leave_cpu(void *ctx, struct thread *thread, struct task_struct *task,
				      unsigned int state, bool takes_stack, __u64 now)
{
	struct thread_event *totals = &thread->totals;

	if (thread->is_pending)
		send_off_cpu(thread);
	if (thread->last_cpu == NO_CPU)
		note_cpu(thread);
	thread->is_guessed = false;
	if (state & TASK_DEAD) {
		totals->phase = PHASE_RUNNING;
		end_thread(thread, task, now);
		return;
	}

	totals->phase_ns[PHASE_RUNNING] += now - totals->since_ns;
	totals->since_ns = now;
	totals->switches++;
	if (state != TASK_RUNNING) {
		notice_debugger(thread, task, state);
		begin_wait(thread, task, state, now);
	} else {
		totals->phase = PHASE_RUNNABLE;
		totals->preemptions++;
	}
	if (takes_stack && settings.stack_depth)
		thread->off_cpu.stack_key = stack_capture(ctx, thread_pid(thread), STACK_AT_SWITCH);
}

/* Counts down to the next sample. Returns the time that this stretch stands for, mostly 0. */
static __always_inline __u64 sample_weight(__s64 *until_sample_ns, __u64 length_ns)
{
	__u64 whole_periods_ns;

	*until_sample_ns -= (__s64)length_ns;
	if (*until_sample_ns > 0)
		return 0;
	whole_periods_ns = -*until_sample_ns / settings.wait_period_ns * settings.wait_period_ns;
	*until_sample_ns += (__s64)whole_periods_ns + jittered_period();
	return whole_periods_ns + settings.wait_period_ns;
}

static __always_inline bool may_sample_first_wait(struct thread *thread, __u64 now)
{
	return thread->totals.reason.address &&
	       take_token(&thread->first_wait_budget_ns, now, FIRST_WAIT_GAP_NS, FIRST_WAIT_BURST);
}

static __always_inline __u64 end_of_wait(struct thread *thread, __u64 now)
{
	__u64 woken_ns = thread->totals.woken_ns;

	/* A wake-up from another CPU can come before the switch that it undoes. */
	if (woken_ns < thread->totals.since_ns)
		return thread->totals.since_ns;
	return woken_ns < now ? woken_ns : now;
}

/* What is decided about a stretch off the CPU as it ends. */
struct off_cpu_decision {
	__u64 woken_ns;
	__u64 wait_weight_ns;
	__u64 queue_weight_ns;
	__u32 flags;
	bool wants_stack;
};

static __always_inline void record_off_cpu(struct thread *thread,
					   const struct off_cpu_decision *decision, __u64 now)
{
	struct off_cpu_event *event = &thread->off_cpu;

	event->header.type = EVENT_OFF_CPU;
	event->header.thread = thread_serial(thread);
	event->start_ns = thread->totals.since_ns;
	event->woken_ns = decision->woken_ns;
	event->end_ns = now;
	event->wait_weight_ns = decision->wait_weight_ns;
	event->queue_weight_ns = decision->queue_weight_ns;
	event->cpu = thread->last_cpu;
	event->flags = decision->flags;
	event->reason = thread->totals.reason;
	event->shared_key = 0;
	if (thread->waker_ns != thread->totals.woken_ns || thread->waker_ns < thread->resumed_ns)
		event->waker.kind = WAKER_UNKNOWN;
	if (!settings.stack_at_switch_out || !decision->wants_stack)
		event->stack_key = 0;

	if (settings.stack_at_switch_out || !decision->wants_stack || thread->is_new)
		send_off_cpu(thread);
	else
		thread->is_pending = true;
}

static __always_inline void close_wait(struct thread *thread, struct off_cpu_decision *decision,
				       __u64 now)
{
	__u64 wait_ns;
	bool is_short;

	decision->woken_ns = end_of_wait(thread, now);
	wait_ns = decision->woken_ns - thread->totals.since_ns;
	is_short = wait_ns < threshold_of(thread->totals.reason.call_class);
	thread->totals.phase_ns[PHASE_WAITING] += wait_ns;
	if (total_wait(thread, wait_ns, is_short) && is_short)
		decision->wants_stack = may_sample_first_wait(thread, now);
	if (is_short) {
		decision->flags = OFF_CPU_WAITED;
		decision->wait_weight_ns = sample_weight(&thread->wait_until_sample_ns, wait_ns);
	} else {
		decision->flags = OFF_CPU_WAITED | OFF_CPU_LISTED;
		decision->wants_stack = true;
	}
}

/* Returns whether the stay in the queue is one to total by preemptor. */
static __always_inline bool enter_cpu(struct thread *thread, __u64 now)
{
	struct thread_event *totals = &thread->totals;
	struct off_cpu_decision decision = { .woken_ns = totals->since_ns };
	__u64 queued_ns;
	bool is_long;

	if (totals->phase == PHASE_WAITING)
		close_wait(thread, &decision, now);
	else if (totals->phase == PHASE_RUNNING)
		note_resync(thread);
	queued_ns = now - decision.woken_ns;
	totals->phase_ns[PHASE_RUNNABLE] += queued_ns;
	decision.queue_weight_ns = sample_weight(&thread->queue_until_sample_ns, queued_ns);
	if (decision.wait_weight_ns | decision.queue_weight_ns)
		decision.wants_stack = true;
	is_long = queued_ns >= threshold_of(CLASS_SYSCALL);
	if (is_long && !decision.flags)
		decision.flags = OFF_CPU_LISTED;

	note_cpu(thread);
	if (decision.wants_stack || is_long || settings.trace_sched || may_record_short_wait(now))
		record_off_cpu(thread, &decision, now);
	totals->phase = PHASE_RUNNING;
	totals->since_ns = now;
	thread->resumed_ns = now;
	thread->is_guessed = false;
	thread->is_new = false;
	if (queued_ns < LONG_STAY_NS && !decision.queue_weight_ns)
		return false;
	thread->stay_ns = queued_ns;
	thread->stay_weight_ns = decision.queue_weight_ns;
	return true;
}

/* Global, so that its paths are not verified again for each of leave_cpu's. */
__noinline int switch_in(thread_handle handle, __u64 now)
{
	struct thread *thread = thread_at(handle);
	bool is_totalled;

	if (!thread)
		return false;
	begin_change(thread);
	is_totalled = enter_cpu(thread, now);
	end_change(thread);
	return is_totalled;
}

/* The kernel can skip a hook. The scheduler's own account of queueing then dates the wake-up. */
static __always_inline void recover_wake_up(struct thread *thread, struct task_struct *task,
					    __u64 now)
{
	__u64 queued_ns = 0;

	if (thread->totals.phase != PHASE_WAITING || thread->totals.woken_ns > thread->resumed_ns)
		return;
	if (!read_time_queued(task, thread->run_delay_ns, &queued_ns))
		note_resync(thread);
	thread->totals.woken_ns = queued_ns < now ? now - queued_ns : now;
}

static __always_inline int handle_switch(void *ctx, bool preempt, struct task_struct *prev,
					 struct task_struct *next, bool takes_stack)
{
	struct thread *leaving = thread_of(prev);
	struct thread *entering = thread_of(next);
	int *switch_seen = switched_to();
	__u64 now;

	if (!switch_seen)
		return 0;
	*switch_seen = FIELD(next, pid);
	if (!leaving) {
		/*
		 * Keeps the compiler from testing both pointers with one OR, which older verifiers
		 * refuse.
		 */
		barrier_var(entering);
		if (!entering)
			return 0;
	}
	now = bpf_ktime_get_ns();
	if (leaving) {
		/* A thread that is preempted on its way to sleep has a sleeping state, yet is
		 * queued. */
		const unsigned int state = preempt ? TASK_RUNNING : task_state(prev);

		if (leaving->totals.phase != PHASE_RUNNING && !leaving->is_guessed) {
			count_loss(LOSS_RESYNC);
			switch_in(handle_of(leaving), now);
		}
		begin_change(leaving);
		leave_cpu(ctx, leaving, prev, state, takes_stack, now);
		end_change(leaving);
		/* Task storage goes with its task. */
		if (FALLBACKS && (state & TASK_DEAD))
			forget_thread(prev);
	}
	if (entering) {
		recover_wake_up(entering, next, now);
		notice_release(entering, next, now);
		if (switch_in(handle_of(entering), now))
			total_stay(entering, prev, next, leaving);
		if (entering->is_pending)
			*switch_seen = NEEDS_LOOKUP;
	}
	return 0;
}

HOOK("sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	return handle_switch(ctx, preempt, prev, next, false);
}

/* A program of its own, as the verifier spends time even on a walk that cannot run. */
HOOK("sched_switch")
int BPF_PROG(on_switch_with_stack, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	return handle_switch(ctx, preempt, prev, next, true);
}

static __always_inline void describe_waker(void *ctx, struct thread *thread, bool wants_stack)
{
	struct task_struct *task = current_task();
	struct waker *waker = &thread->off_cpu.waker;
	const struct thread *traced = thread_of(task);
	bool is_interrupt;

	/* The verifier allows arithmetic on a pointer once it has been through a map. */
	*(void *volatile *)&thread->waker_stack_address = ctx;
	is_interrupt = !FIELD(task, pid) ||
		       in_interrupt(task, *(volatile __u64 *)&thread->waker_stack_address);
	waker->stack_key = 0;
	waker->kind = is_interrupt ? WAKER_INTERRUPT : WAKER_THREAD;
	if (traced) {
		waker->thread = thread_serial(traced);
		waker->pid = thread_pid(traced);
		waker->tid = traced->totals.identity.tid;
	} else if (settings.grant.confines) {
		*waker = (struct waker){ .kind = waker->kind };
	} else {
		waker->thread = 0;
		waker->pid = visible_pid(task);
		waker->tid = visible_tid(task);
		bpf_get_current_comm(waker->name, sizeof(waker->name));
	}
	/* Take no user stack of an untraced thread, or of one that was merely interrupted. */
	if (wants_stack && settings.stack_depth)
		waker->stack_key = stack_capture(ctx, traced && !is_interrupt ? waker->pid : 0,
						 STACK_AT_WAKING);
}

HOOK("sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct thread *thread = thread_of(task);
	bool is_recorded;
	__u64 now;

	if (!thread)
		return 0;
	now = bpf_ktime_get_ns();
	thread->totals.woken_ns = now;
	is_recorded = thread->totals.phase == PHASE_WAITING && now >= thread->record_after_ns;
	if ((is_recorded || settings.trace_sched || settings.short_wait_gap_ns) &&
	    !thread->is_pending) {
		describe_waker(ctx, thread, is_recorded);
		thread->waker_ns = now;
	}
	return 0;
}

static __always_inline void describe_object(struct thread *thread, struct task_struct *task)
{
	struct off_cpu_event *event = &thread->off_cpu;

	event->shared_key = shared_key(task, &event->reason);
	if (event->reason.has_timeout)
		interpreter_read_lock_owner(&event->reason, task);
	if (send_waited_object(&thread->object, thread_serial(thread), task, event->reason.syscall))
		event->flags |= OFF_CPU_HAS_OBJECT;
}

/* Only here, in the thread's own context, can its user memory be read. */
static __always_inline int resume(void *ctx)
{
	struct task_struct *task = current_task();
	const int pid = FALLBACKS ? (int)bpf_get_current_pid_tgid() : FIELD(task, pid);
	int *switch_seen = switched_to();
	struct thread *thread;

	if (!switch_seen || *switch_seen == pid)
		return 0;
	*switch_seen = pid;
	thread = thread_of(task);
	if (!thread)
		return 0;
	/* The kernel skipped the hook of the switch itself. */
	if (thread->totals.phase != PHASE_RUNNING) {
		__u64 now = bpf_ktime_get_ns();

		recover_wake_up(thread, task, now);
		switch_in(handle_of(thread), now);
	}
	if (!thread->is_pending)
		return 0;
	if (settings.stack_depth)
		thread->off_cpu.stack_key = stack_capture(ctx, thread_pid(thread), STACK_AT_SWITCH);
	if (thread->off_cpu.flags & OFF_CPU_WAITED)
		describe_object(thread, task);
	send_off_cpu(thread);
	return 0;
}

HOOK("sched_exit_tp")
int on_resume(void *ctx)
{
	return resume(ctx);
}

/* For kernels without that tracepoint: on finish_task_switch. */
SEC("kprobe")
int on_resume_kprobe(void *ctx)
{
	return resume(ctx);
}
