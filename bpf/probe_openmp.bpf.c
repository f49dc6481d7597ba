/*
 * Follows OpenMP's regions without the runtime's help. A call's end is seen by a probe on the
 * instruction that it returns to, which leaves the stack as it is, whatever tail calls are made.
 */
#include "probe.h"
#include "stack.h"

/*
 * A region hits four probes on its opener, so this allows 2,000 regions at once, then 500 a second.
 */
#define OPENMP_PROBE_PERIOD_NS 500000
#define OPENMP_PROBE_BURST 8192

/* When the collector was asked for the probes. */
MAP_OF(openmp_known, BPF_MAP_TYPE_LRU_HASH, struct known_code, __u64, 1, 0);

static __always_inline bool openmp_may_go_on(struct probed_thread *thread, __u32 step)
{
	return is_within_budget(step >= OPENMP_BARRIER ? &thread->barrier_budget_ns
						       : &thread->region_budget_ns,
				OPENMP_PROBE_PERIOD_NS, OPENMP_PROBE_BURST);
}

/* The function and its first datum tell which region a member enters. */
static __always_inline void openmp_read_call(struct pt_regs *regs, struct openmp_event *event)
{
	__u64 first = PT_REGS_PARM1(regs), second = PT_REGS_PARM2(regs);
	__u64 third = PT_REGS_PARM3(regs), fourth = PT_REGS_PARM4(regs);
	__u64 fifth = PT_REGS_PARM5(regs), here = PT_REGS_IP(regs);

	/* Keeps the compiler from picking a register by its address, which the verifier refuses. */
	asm volatile("" : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth), "+r"(here));
	event->return_address = return_address_of(regs) & UNWIND_CODE_MASK;
	if (event->step == OPENMP_LLVM_OPEN) {
		event->function = third;
		event->data = (int)second ? fourth : 0;
	} else if (event->step == OPENMP_LLVM_ENTER) {
		event->function = first;
		if ((int)fourth)
			bpf_probe_read_user(&event->data, sizeof(event->data), (const void *)fifth);
	} else if (event->step == OPENMP_GCC_ENTER) {
		event->function = here;
		event->data = first;
	} else {
		event->function = first;
		event->data = second;
	}
}

static __always_inline void openmp_await_probes(struct pt_regs *regs, struct task_struct *task,
						struct openmp_event *event)
{
	struct known_code code = { .image = stack_image_of(task),
				   .return_address = event->return_address };
	const volatile struct hold_gate *gate = hold_gate();
	const __u64 *asked_ns;

	if (event->step <= OPENMP_GCC_START)
		code.function = event->function;
	asked_ns = bpf_map_lookup_elem(&openmp_known, &code);
	if (asked_ns && (!gate || gate->released_ns >= *asked_ns))
		return;
	event->kind = OPENMP_NEEDS_PROBES;
	send_and_hold(regs, &event->header, sizeof(*event));
	event->kind = OPENMP_PASSED;
	bpf_map_update_elem(&openmp_known, &code, &event->header.time_ns, BPF_ANY);
}

SEC("uprobe")
int on_openmp(struct pt_regs *regs)
{
	struct task_struct *task = current_task();
	struct probed_thread *thread = probed_thread();
	struct openmp_event event = { .header = { .type = EVENT_PROBE, .subtype = PROBE_OPENMP },
				      .step = probe_cookie(regs),
				      .stack_pointer = PT_REGS_SP(regs) };

	if (!thread)
		return 0;
	event.header.thread = thread->serial;
	if (!openmp_may_go_on(thread, event.step)) {
		event.kind = OPENMP_TOO_OFTEN;
		send_event(&event.header, sizeof(event), SEND_NOW);
		return 0;
	}
	if (event.step == OPENMP_CLOSE || event.step == OPENMP_ARRIVE) {
		event.stack_pointer = entry_sp_after_return(regs);
	} else if (event.step < OPENMP_BARRIER) {
		openmp_read_call(regs, &event);
		openmp_await_probes(regs, task, &event);
	}
	if (event.step <= OPENMP_LLVM_OPEN)
		event.stack_key = stack_capture(regs, thread->pid, STACK_AT_PROBE);
	if (!send_event(&event.header, sizeof(event), SEND_LATER))
		count_loss(LOSS_PROBE);
	return 0;
}
