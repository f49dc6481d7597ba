/*
 * Times KUPL's tasks and calls. No return address is changed: a call's end is seen at the place
 * that it returns to or, where an idle worker's loop shares that place, at its return instructions.
 */
#include "kupl_tasks.h"

#define KUPL_MAX_FRAMES 120
/* A thread may find no task 2,000 times at once, and then 1,000 times a second. */
#define KUPL_POLL_PERIOD_NS 1000000
#define KUPL_POLL_BURST 2000

struct kupl_frame {
	__u64 stack_pointer, start_ns;
	__u64 executed_ns; /* of kupl_task_invoke: when the task's function returned */
	__u32 name;
	__u8 step, message;
	bool is_counted;
};

struct kupl_thread {
	__u64 polls_paid_ns;
	__u32 serial, depth;
	/* Where the innermost call returns to, while that call waits for a hold to be over. */
	__u64 held_return;
	struct kupl_frame frames[KUPL_MAX_FRAMES];
};

_Static_assert(sizeof(struct kupl_thread) <= sizeof(struct probe_scratch), "must fit");

MAP_OF(kupl_sums, BPF_MAP_TYPE_HASH, struct call_key, struct call_sum, 1, BPF_F_NO_PREALLOC);
MAP_OF(kupl_switches, BPF_MAP_TYPE_ARRAY, __u32, struct kupl_switches, 1, 0);

static __always_inline struct kupl_switches *kupl_get_switches(void)
{
	return bpf_map_lookup_elem(&kupl_switches, &(__u32){ 0 });
}

__noinline int kupl_count(__u32 serial, __u32 message)
{
	struct call_sum *sum = call_sum_of(&kupl_sums, serial, message);

	if (sum)
		sum->count++;
	return 0;
}

__noinline int kupl_time(__u32 serial, __u32 message, __u64 length_ns)
{
	struct call_sum *sum = call_sum_of(&kupl_sums, serial, message);

	if (sum)
		add_call_time(sum, length_ns);
	return 0;
}

/* A call that was counted as it began is over. */
__noinline int kupl_end_call(__u32 serial, __u32 message, __u32 name, __u64 start_ns, __u64 end_ns)
{
	const struct kupl_switches *switches = kupl_get_switches();
	struct kupl_span_event event = {
		{ .type = EVENT_PROBE, .subtype = PROBE_KUPL_SPAN, .thread = serial },
		start_ns,
		end_ns,
		message,
		name,
	};

	kupl_time(serial, message, end_ns - start_ns);
	if (name) {
		kupl_count(serial, name);
		kupl_time(serial, name, end_ns - start_ns);
	}
	if (switches && switches->sends_spans &&
	    !send_event(&event.header, sizeof(event), SEND_LATER))
		count_loss(LOSS_PROBE);
	return 0;
}

static __always_inline struct kupl_frame *kupl_top(struct kupl_thread *own)
{
	__u64 index = own->depth - 1;

	return index < KUPL_MAX_FRAMES ? &own->frames[STACK_CLAMP(index, KUPL_MAX_FRAMES - 1)]
				       : NULL;
}

/* Forgets the calls that an exception or a jump has left, and returns the innermost other. */
static __noinline struct kupl_frame *kupl_live_top(struct kupl_thread *own, __u64 stack_pointer)
{
	for (int i = 0; i < 8; i++) {
		struct kupl_frame *top = kupl_top(own);

		if (!top || top->stack_pointer >= stack_pointer)
			return top;
		own->depth--;
	}
	return NULL;
}

/* A call that does not fit stays untimed, which the totals show. */
static __noinline bool kupl_push(struct kupl_thread *own, const struct kupl_frame *frame)
{
	struct kupl_frame *top = kupl_live_top(own, frame->stack_pointer);

	if (!top || top->stack_pointer != frame->stack_pointer || top->message != frame->message ||
	    top->step != frame->step) {
		if (own->depth >= KUPL_MAX_FRAMES)
			return false;
		own->depth++;
		top = kupl_top(own);
	}
	if (!top)
		return false;
	*top = *frame;
	top->start_ns = bpf_ktime_get_ns();
	return true;
}

static __always_inline bool kupl_counts_function(const struct kupl_frame *frame,
						 enum kupl_probe_status status)
{
	return frame->message != KUPL_TASK_EXECUTE || status != KUPL_PROBED_WITH_SYMBOLS;
}

/* A hold that began after its probe is over by the thread's next one, and the answer is there. */
static __always_inline void kupl_resume_call(struct kupl_thread *own,
					     const struct probed_thread *thread)
{
	const struct kupl_place place = { kupl_image(), own->held_return,
					  KUPL_COOKIE(KUPL_AFTER_USER_FUNCTION, 0) };
	const enum kupl_probe_status status = kupl_status_of(&place);
	struct kupl_frame *top = kupl_top(own);

	own->held_return = 0;
	if (!top)
		return;
	if (top->start_ns < thread->released_ns)
		top->start_ns = thread->released_ns;
	if (top->step != KUPL_AT_USER_FUNCTION)
		return;
	if (status < KUPL_PROBED) {
		own->depth--;
	} else if (kupl_counts_function(top, status)) {
		top->is_counted = true;
		kupl_count(own->serial, top->message);
	}
}

static __always_inline void kupl_begin_call(struct pt_regs *regs, struct kupl_thread *own,
					    const struct probed_thread *thread,
					    struct kupl_frame *frame, __u64 now)
{
	const __u64 return_address = return_address_of(regs) & UNWIND_CODE_MASK;
	bool is_users = frame->step == KUPL_AT_USER_FUNCTION;
	enum kupl_probe_status status = kupl_await_probe(
		regs, own->serial, return_address,
		KUPL_COOKIE(is_users ? KUPL_AFTER_USER_FUNCTION : KUPL_AFTER_CALL, 0));
	const struct kupl_frame *top = kupl_live_top(own, frame->stack_pointer);
	bool is_held;

	if (!is_users)
		kupl_learn(regs, own->serial, frame->message);
	is_held = lacks(FEATURE_SLEEPABLE_UPROBES) && thread->held_ns >= now;
	if (is_users) {
		/* KUPL did not call it, or another task's function jumped to it. */
		if ((status < KUPL_PROBED && !is_held) ||
		    (top && top->step == KUPL_AT_USER_FUNCTION &&
		     top->stack_pointer == frame->stack_pointer))
			return;
		if (frame->message == KUPL_TASK_EXECUTE)
			frame->name = kupl_name_of_task(PT_REGS_IP(regs), PT_REGS_PARM1(regs));
		frame->is_counted = !is_held && kupl_counts_function(frame, status);
	}
	if (frame->is_counted)
		kupl_count(own->serial, frame->message);
	if (kupl_push(own, frame) && is_held)
		own->held_return = return_address;
}

/* After tail calls, several return at once. */
static __always_inline void kupl_after_call(struct kupl_thread *own, __u64 stack_pointer,
					    bool was_users, __u64 now)
{
	struct kupl_frame *top = kupl_live_top(own, stack_pointer);
	__u32 name = 0;

	for (int i = 0; i < 3 && top && top->stack_pointer == stack_pointer; i++) {
		if (top->is_counted)
			kupl_end_call(own->serial, top->message, top->name, top->start_ns, now);
		name |= top->name;
		own->depth--;
		top = kupl_top(own);
	}
	if (was_users && top && top->step == KUPL_AT_TASK_INVOKE) {
		top->executed_ns = now;
		top->name = name ?: top->name;
	}
}

/* A task that runs while the scheduler is not adding one must have been taken from the queue. */
static __always_inline void kupl_leave_scheduler(struct kupl_thread *own, __u64 stack_pointer,
						 bool ignores_polling, __u64 now)
{
	const struct kupl_frame *top = kupl_live_top(own, stack_pointer);
	bool is_in_scheduler =
		top && (top->message == KUPL_SCHED_ADD || top->message == KUPL_SCHED_GET);

	own->depth -= is_in_scheduler;
	if (is_in_scheduler && top->message == KUPL_SCHED_ADD) {
		kupl_end_call(own->serial, KUPL_SCHED_ADD, 0, top->start_ns, now);
		return;
	}
	kupl_count(own->serial, KUPL_SCHED_GET);
	kupl_count(own->serial, KUPL_SCHED_GOT_ONE);
	if (is_in_scheduler && !ignores_polling) {
		kupl_time(own->serial, KUPL_SCHED_GET, now - top->start_ns);
		kupl_end_call(own->serial, KUPL_SCHED_GOT_ONE, 0, top->start_ns, now);
	}
}

static __always_inline void kupl_got_none(struct kupl_thread *own, struct kupl_switches *switches,
					  __u64 length_ns)
{
	struct event_header event = { .type = EVENT_PROBE,
				      .subtype = PROBE_KUPL_SPINNING,
				      .thread = own->serial };

	if (switches->ignores_polling)
		return;
	kupl_count(own->serial, KUPL_SCHED_GET);
	kupl_time(own->serial, KUPL_SCHED_GET, length_ns);
	kupl_count(own->serial, KUPL_SCHED_GOT_NONE);
	kupl_time(own->serial, KUPL_SCHED_GOT_NONE, length_ns);
	if (!is_within_budget(&own->polls_paid_ns, KUPL_POLL_PERIOD_NS, KUPL_POLL_BURST) &&
	    send_event(&event, sizeof(event), SEND_NOW))
		switches->ignores_polling = true;
}

static __always_inline void kupl_exit(struct kupl_thread *own, struct kupl_switches *switches,
				      const struct kupl_frame *here, __u64 now)
{
	const struct kupl_frame *top = kupl_live_top(own, here->stack_pointer);

	if (!top || top->stack_pointer != here->stack_pointer || top->message != here->message)
		return;
	own->depth--;
	if (top->message == KUPL_SCHED_GET) {
		kupl_got_none(own, switches, now - top->start_ns);
		return;
	}
	kupl_end_call(own->serial, top->message, top->name, top->start_ns, top->executed_ns ?: now);
	kupl_count(own->serial, KUPL_TASK_FINISH);
	if (top->executed_ns)
		kupl_end_call(own->serial, KUPL_TASK_FINISH, 0, top->executed_ns, now);
}

SEC("uprobe")
int on_kupl(struct pt_regs *regs)
{
	__u64 now = bpf_ktime_get_ns(), cookie = probe_cookie(regs);
	struct kupl_frame here = { .stack_pointer = PT_REGS_SP(regs),
				   .step = cookie >> 8,
				   .message = cookie,
				   .is_counted = true };
	struct probed_thread *thread = probed_thread();
	struct kupl_switches *switches = kupl_get_switches();
	struct kupl_thread *own;

	if (!thread || !switches)
		return 0;
	own = scratch_of(thread, SCRATCH_FOR_KUPL);
	if (!own) {
		count_loss(LOSS_PROBE);
		return 0;
	}
	own->serial = thread->serial;
	if (lacks(FEATURE_SLEEPABLE_UPROBES) && own->held_return)
		kupl_resume_call(own, thread);
	if (here.step <= KUPL_AT_USER_FUNCTION) {
		kupl_begin_call(regs, own, thread, &here, now);
	} else if (here.step <= KUPL_AFTER_USER_FUNCTION) {
		kupl_after_call(own, entry_sp_after_return(regs),
				here.step == KUPL_AFTER_USER_FUNCTION, now);
	} else if (here.step == KUPL_AT_EXIT) {
		kupl_exit(own, switches, &here, now);
	} else if (here.step == KUPL_AT_POLL) {
		if (!switches->ignores_polling)
			kupl_push(own, &here);
	} else {
		kupl_leave_scheduler(own, here.stack_pointer, switches->ignores_polling, now);
		if (here.step == KUPL_AT_TASK_INVOKE) {
			kupl_count(own->serial, here.message);
			kupl_push(own, &here);
		}
	}
	return 0;
}
