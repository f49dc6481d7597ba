/*
 * Visits every task when the collector asks, and reads the totals of the traced ones, so that a
 * thread that never runs still has its time, its wait and its stack.
 */
#include "adopt.h"
#include "object.h"
#include "owners.h"
#include "stack.h"

#define MAX_READ_ATTEMPTS 64

struct snapshot_scratch {
	struct thread_event totals;
	struct object_event object;
};

MAP_OF(snapshot_request, BPF_MAP_TYPE_ARRAY, __u32, struct snapshot_request, 1, 0);
MAP_OF(snapshot_scratch, BPF_MAP_TYPE_ARRAY, __u32, struct snapshot_scratch, 1, 0);

/* The thread may have switched between the guess of its phase and the hooks' taking over. */
static __always_inline void check_guess(struct thread *thread, struct task_struct *task)
{
	__u32 phase = observed_phase(task);

	barrier();
	if (thread->is_guessed &&
	    (phase == PHASE_RUNNING) != (thread->totals.phase == PHASE_RUNNING))
		guess_phase(thread, task, phase);
}

/* Global, so that the verifier reads it once and not for each attempt. */
__noinline int try_copy(struct thread *thread, struct thread_event *copy)
{
	__u32 sequence;

	if (!thread || !copy)
		return false;
	sequence = *(volatile __u32 *)&thread->sequence;
	memory_fence();
	bpf_probe_read_kernel(copy, sizeof(*copy), &thread->totals);
	copy->header.time_ns = bpf_ktime_get_ns();
	memory_fence();
	return !(sequence & 1) && sequence == *(volatile __u32 *)&thread->sequence;
}

static __always_inline bool copy_totals(struct thread *thread, struct thread_event *copy)
{
	for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
		if (try_copy(thread, copy))
			return true;
	}
	return false;
}

static __always_inline void read_present_owner(struct wait_reason *reason, struct task_struct *task)
{
	const __u8 detail = traits_of(reason->syscall).detail;

	reason->owner = 0;
	if (reason->address && detail)
		read_file_lock_owner(reason, task, detail);
	else if (reason->address && reason->syscall == settings.futex_syscall)
		read_futex_owner(reason, task, true);
}

struct wait_report {
	__u64 start_ns; /* 0 if there is nothing new to report */
	__u64 stack_key;
	__u64 shared_key;
	struct wait_reason reason;
	bool has_object;
};

static __always_inline void report_wait(struct thread *thread, struct task_struct *task,
					const struct snapshot_request *request,
					struct snapshot_scratch *scratch,
					struct wait_report *report)
{
	__u64 start_ns = thread->totals.since_ns;

	if (thread->totals.phase != PHASE_WAITING ||
	    bpf_ktime_get_ns() - start_ns < request->min_wait_ns)
		return;
	report->reason = thread->totals.reason;
	read_present_owner(&report->reason, task);
	if (start_ns == thread->reported_wait_ns && request->epoch == thread->reported_epoch &&
	    report->reason.owner == thread->reported_owner)
		return;
	thread->reported_wait_ns = start_ns;
	thread->reported_epoch = request->epoch;
	thread->reported_owner = report->reason.owner;

	report->start_ns = start_ns;
	report->shared_key = shared_key(task, &report->reason);
	if (settings.stack_depth)
		report->stack_key = stack_capture_blocked(task, thread_pid(thread));
	report->has_object = send_waited_object(&scratch->object, thread_serial(thread), task,
						thread->totals.reason.syscall);
}

SEC("iter.s/task")
int take_snapshot(struct bpf_iter__task *ctx)
{
	__u32 zero = 0;
	const struct snapshot_request *request = bpf_map_lookup_elem(&snapshot_request, &zero);
	struct snapshot_scratch *scratch = bpf_map_lookup_elem(&snapshot_scratch, &zero);
	struct task_struct *task = ctx->task;
	struct wait_report report = {};
	struct thread_event *totals;
	struct thread *thread;

	if (!observer.started_ns)
		learn_observer();
	if (!task || !request || !scratch)
		return 0;
	thread = thread_of(task);
	if (!thread || thread->totals.header.subtype == THREAD_ENDED)
		return 0;
	if (thread->is_guessed)
		check_guess(thread, task);

	report_wait(thread, task, request, scratch, &report);
	totals = &scratch->totals;
	if (!copy_totals(thread, totals))
		count_loss(LOSS_RESYNC);
	if (totals->header.subtype == THREAD_ENDED)
		return 0;
	totals->header.subtype = THREAD_SNAPSHOT;
	/* If it has run meanwhile, what was read is not of this wait. */
	if (report.start_ns == totals->since_ns) {
		totals->reports_wait = true;
		totals->stack_key = report.stack_key;
		totals->has_object = report.has_object;
		totals->shared_key = report.shared_key;
		totals->reason = report.reason;
	}
	complete_totals(totals, task);
	bpf_seq_write(ctx->meta->seq, totals, sizeof(*totals));
	return 0;
}
