/*
 * Visits every task when the collector asks, and reads the totals of the traced ones, so that a
 * thread that never runs still has its time, its wait and its stack.
 */
#include "adopt.h"
#include "object.h"
#include "owners.h"
#include "shared_words.h"
#include "stack.h"

#define MAX_READ_ATTEMPTS 64

struct snapshot_scratch {
	struct thread_event totals;
	struct object_event object;
};

MAP_OF(snapshot_request, BPF_MAP_TYPE_ARRAY, __u32, struct snapshot_request, 1, 0);
MAP_OF(snapshot_scratch, BPF_MAP_TYPE_ARRAY, __u32, struct snapshot_scratch, 1, 0);
/* By serial number: the owner that the collector last read for a thread, if it reads them. */
MAP_OF(read_owners, BPF_MAP_TYPE_LRU_HASH, __u32, __u32, 1, 0);

static __always_inline struct snapshot_scratch *the_snapshot_scratch(void)
{
	return bpf_map_lookup_elem(&snapshot_scratch, &(__u32){ 0 });
}

/* The thread may have switched between the guess of its phase and the hooks' taking over. */
static __always_inline void check_guess(struct thread *thread, struct task_struct *task)
{
	__u32 phase = observed_phase(task);

	barrier();
	if (thread->is_guessed &&
	    (phase == PHASE_RUNNING) != (thread->totals.phase == PHASE_RUNNING))
		guess_phase(thread, task, phase);
}

/* Holds between any two changes. */
static __always_inline bool times_add_up(const struct thread_event *totals)
{
	return totals->since_ns - totals->identity.start_ns ==
	       totals->phase_ns[PHASE_RUNNING] + totals->phase_ns[PHASE_RUNNABLE] +
		       totals->phase_ns[PHASE_WAITING];
}

/* Global, so that the verifier reads it once and not for each attempt. */
__noinline int try_copy(thread_handle handle)
{
	struct snapshot_scratch *scratch = the_snapshot_scratch();
	struct thread *thread = thread_at(handle);
	__u32 sequence;

	if (!thread || !scratch)
		return false;
	sequence = *(volatile __u32 *)&thread->sequence;
	memory_fence();
	bpf_probe_read_kernel(&scratch->totals, sizeof(scratch->totals), &thread->totals);
	scratch->totals.header.time_ns = bpf_ktime_get_ns();
	memory_fence();
	return !(sequence & 1) && sequence == *(volatile __u32 *)&thread->sequence &&
	       (HAS_CHEAP_FENCE || times_add_up(&scratch->totals));
}

static __always_inline bool copy_totals(struct thread *thread)
{
	for (int attempt = 0; attempt < MAX_READ_ATTEMPTS; attempt++) {
		if (try_copy(handle_of(thread)))
			return true;
	}
	return false;
}

static __always_inline bool is_futex_wait(const struct wait_reason *reason)
{
	return reason->address && reason->syscall == settings.futex_syscall;
}

static __always_inline void read_present_owner(struct wait_reason *reason, struct thread *thread,
					       struct task_struct *task, bool may_sleep)
{
	const __u8 detail = traits_of(reason->syscall).detail;
	const __u32 *owner;

	reason->owner = 0;
	if (reason->address && detail) {
		read_file_lock_owner(reason, task, detail);
	} else if (is_futex_wait(reason) && may_sleep) {
		read_futex_owner(reason, task, true);
	} else if (is_futex_wait(reason)) {
		owner = bpf_map_lookup_elem(&read_owners, &thread->totals.header.thread);
		reason->owner = owner ? *owner : 0;
	}
}

struct wait_report {
	__u64 start_ns; /* 0 if the thread is in no wait that is old enough */
	__u64 stack_key;
	__u64 shared_key;
	struct wait_reason reason;
	bool is_news;
	bool has_object;
};

static __always_inline void report_wait(struct thread *thread, struct task_struct *task,
					const struct snapshot_request *request,
					struct snapshot_scratch *scratch,
					struct wait_report *report, bool may_sleep)
{
	__u64 start_ns = thread->totals.since_ns;
	bool may_be_stale;

	if (thread->totals.phase != PHASE_WAITING ||
	    bpf_ktime_get_ns() - start_ns < request->min_wait_ns)
		return;
	report->start_ns = start_ns;
	report->reason = thread->totals.reason;
	read_present_owner(&report->reason, thread, task, may_sleep);
	/* An owner that the collector reads is a snapshot behind, and none follows the last. */
	may_be_stale = !may_sleep && !request->min_wait_ns &&
		       (report->reason.owner || report->reason.kind == WAIT_LOCK);
	if (start_ns == thread->reported_wait_ns && request->epoch == thread->reported_epoch &&
	    report->reason.owner == thread->reported_owner && !may_be_stale)
		return;
	thread->reported_wait_ns = start_ns;
	thread->reported_epoch = request->epoch;
	thread->reported_owner = report->reason.owner;

	report->is_news = true;
	report->shared_key = shared_key(task, &report->reason);
	if (settings.stack_depth)
		report->stack_key = stack_capture_blocked(task, thread_pid(thread), may_sleep);
	report->has_object = send_waited_object(&scratch->object, thread_serial(thread), task,
						thread->totals.reason.syscall);
}

static __always_inline void add_report(struct thread_event *totals, struct task_struct *task,
				       const struct wait_report *report, bool may_sleep)
{
	totals->wants_owner = !may_sleep && is_futex_wait(&report->reason);
	if (totals->wants_owner) {
		totals->futex_operation = saved_arg2(user_registers(task));
		totals->futex_value = saved_arg3(user_registers(task));
	}
	if (report->is_news || totals->wants_owner)
		totals->reason = report->reason;
	totals->reports_wait = report->is_news;
	totals->stack_key = report->stack_key;
	totals->has_object = report->has_object;
	totals->shared_key = report->shared_key;
}

/* Returns the task's totals, or NULL if it is not traced. `may_sleep` is known when compiling. */
static __always_inline struct thread_event *snapshot_of(struct task_struct *task, bool may_sleep)
{
	const struct snapshot_request *request =
		bpf_map_lookup_elem(&snapshot_request, &(__u32){ 0 });
	struct snapshot_scratch *scratch = the_snapshot_scratch();
	struct wait_report report = {};
	struct thread_event *totals;
	struct thread *thread;
	__u32 serial;

	if (!observer.started_ns)
		learn_observer();
	if (!task || !request || !scratch)
		return NULL;
	thread = thread_of(task);
	if (!thread || thread->totals.header.subtype == THREAD_ENDED)
		return NULL;
	serial = thread_serial(thread);
	if (thread->is_guessed)
		check_guess(thread, task);

	report_wait(thread, task, request, scratch, &report, may_sleep);
	totals = &scratch->totals;
	totals->header.thread = 0;
	if (!copy_totals(thread) && totals->header.thread)
		count_loss(LOSS_RESYNC);
	/* The thread may have ended meanwhile, and another may have its place in the table. */
	if (totals->header.subtype == THREAD_ENDED || totals->header.thread != serial)
		return NULL;
	totals->header.subtype = THREAD_SNAPSHOT;
	/* If it has run meanwhile, what was read is not of this wait. */
	if (report.start_ns == totals->since_ns)
		add_report(totals, task, &report, may_sleep);
	complete_totals(totals, task);
	return totals;
}

static __always_inline int write_snapshot(struct bpf_iter__task *ctx, bool may_sleep)
{
	const struct thread_event *totals = snapshot_of(ctx->task, may_sleep);

	if (totals)
		bpf_seq_write(ctx->meta->seq, totals, sizeof(*totals));
	return 0;
}

SEC("iter.s/task")
int take_snapshot(struct bpf_iter__task *ctx)
{
	return write_snapshot(ctx, true);
}

#if FALLBACKS

/* Where an iterator cannot sleep, and so cannot read another thread's memory. */
SEC("iter/task")
int take_snapshot_awake(struct bpf_iter__task *ctx)
{
	return write_snapshot(ctx, false);
}

/* Without BTF there is no iterator. The keeper runs this for each task in the table. */
SEC("raw_tp")
int BPF_PROG(take_snapshot_of, struct task_struct *task)
{
	return !!snapshot_of(task, false);
}

#endif
