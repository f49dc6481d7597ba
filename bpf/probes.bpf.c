/* Counts and times the functions that --probe names. */
#include "probe.h"

/*
 * A call is known by where its frame is, not by its thread or its depth, so neither longjmp nor a
 * switch of coroutines confuses later calls. One that never returns is overwritten or aged out.
 */
struct open_call {
	__u64 stack_pointer;
	__u32 pid;
	__u32 function;
};

MAP_OF(call_starts, BPF_MAP_TYPE_LRU_HASH, struct open_call, __u64, 1, 0);
MAP_OF(call_sums, BPF_MAP_TYPE_HASH, struct call_key, struct call_sum, 1, BPF_F_NO_PREALLOC);

SEC("uprobe")
int on_call(struct pt_regs *regs)
{
	struct probed_thread *thread = probed_thread();
	__u64 cookie = probe_cookie(regs);
	struct open_call call = { .stack_pointer = PT_REGS_SP(regs), .function = cookie };
	struct call_sum *sum;
	__u64 now;

	if (!thread)
		return 0;
	call.pid = thread->pid;
	if (cookie & CALL_LOOPS_TO_ENTRY && bpf_map_lookup_elem(&call_starts, &call))
		return 0;
	sum = call_sum_of(&call_sums, thread->serial, call.function);
	if (!sum)
		return 0;
	sum->count++;
	if (cookie & CALL_IS_EMPTY) {
		add_call_time(sum, 0);
	} else if (!(cookie & CALL_IS_UNTIMED)) {
		now = bpf_ktime_get_ns();
		bpf_map_update_elem(&call_starts, &call, &now, BPF_ANY);
	}
	return 0;
}

static __always_inline int end_call(struct pt_regs *regs, __u64 stack_pointer)
{
	__u64 now = bpf_ktime_get_ns();
	struct probed_thread *thread = probed_thread();
	struct open_call call = { .stack_pointer = stack_pointer, .function = probe_cookie(regs) };
	struct call_sum *sum;
	__u64 *start_ns;

	if (!thread)
		return 0;
	call.pid = thread->pid;
	start_ns = bpf_map_lookup_elem(&call_starts, &call);
	if (!start_ns)
		return 0;
	sum = call_sum_of(&call_sums, thread->serial, call.function);
	if (sum)
		add_call_time(sum, now - *start_ns);
	bpf_map_delete_elem(&call_starts, &call);
	return 0;
}

/* On a return instruction. */
SEC("uprobe")
int on_call_exit(struct pt_regs *regs)
{
	return end_call(regs, PT_REGS_SP(regs));
}

SEC("uprobe")
int on_call_return(struct pt_regs *regs)
{
	return end_call(regs, entry_sp_after_return(regs));
}

/* The dynamic loader is about to tell debuggers of new libraries, whose code has yet to run. */
SEC("uprobe")
int on_loader_change(struct pt_regs *regs)
{
	struct probed_thread *thread = probed_thread();
	struct event_header event = { .type = EVENT_PROBE, .subtype = PROBE_LOADER_HELD };

	if (!thread)
		return 0;
	event.thread = thread->serial;
	send_and_hold(regs, &event, sizeof(event));
	return 0;
}

#if FALLBACKS

/* The keeper's holder runs this as it starts. */
SEC("raw_tp")
int note_holder(void *ctx)
{
	holder_task = bpf_get_current_task();
	return 0;
}

#endif
