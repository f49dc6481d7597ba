/* Follows threads through fork and exec. */
#include "adopt.h"
#include "stack.h"
#include "targets.h"

char LICENSE[] SEC("license") = "Dual BSD/GPL";

MAP_OF(exec_scratch, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct exec_event, 1, 0);

HOOK("task_newtask")
int BPF_PROG(on_new_task, struct task_struct *task)
{
	struct task_struct *parent = current_task();
	struct thread *creator = thread_of(parent);
	struct thread *thread;

	/* An earlier task at this address is still there, if the kernel skipped its last hook. */
	if (FALLBACKS)
		forget_thread(task);
	if (!creator && !is_wanted(task))
		return 0;
	thread = store_thread(task);
	if (!thread)
		return 0;
	thread->is_new = true;
	begin_thread(thread, task, PHASE_RUNNABLE);
	if (creator) {
		const bool is_forked = FIELD(task, tgid) != FIELD(parent, tgid);

		thread->totals.identity.creator = thread_serial(creator);
		thread->totals.identity.is_forked = is_forked;
		if (is_forked)
			stack_inherit(parent, task);
	}
	send_birth(thread);
	return 0;
}

static __always_inline bool is_awaited_launch(struct task_struct *task)
{
	__u32 pid;

	if (settings.target_kind != TARGET_LAUNCH || !observer.started_ns)
		return false;
	pid = visible_pid(task);
	return bpf_map_lookup_elem(&target_pids, &pid) && !bpf_map_delete_elem(&target_pids, &pid);
}

/* A thread that calls execve takes its leader's tid, and goes on as a new row. */
static __always_inline void renumber(struct thread *thread, struct task_struct *task)
{
	__u32 former = thread_serial(thread);
	__u64 *words = (__u64 *)&thread->totals;

	begin_change(thread);
	thread->totals.identity.is_replaced = true;
	end_thread(thread, task, bpf_ktime_get_ns());
	for (__u32 i = 0; i < sizeof(thread->totals) / sizeof(*words); i++)
		((volatile __u64 *)words)[i] = 0;
	thread->totals.identity.creator = former;
	thread->totals.identity.earlier_minor_faults = FIELD(task, min_flt);
	thread->totals.identity.earlier_major_faults = FIELD(task, maj_flt);
	begin_thread(thread, task, PHASE_RUNNING);
	send_birth(thread);
	end_change(thread);
}

static __always_inline void send_cmdline(struct thread *thread, struct task_struct *task)
{
	__u32 zero = 0;
	struct exec_event *event = bpf_map_lookup_elem(&exec_scratch, &zero);
	__u64 start = BPF_CORE_READ(task, mm, arg_start);
	__u64 size = BPF_CORE_READ(task, mm, arg_end) - start;

	if (!event)
		return;
	event->header.type = EVENT_EXEC;
	event->header.thread = thread_serial(thread);
	event->is_cut = size > CMDLINE_BYTES;
	barrier_var(size);
	if (size > CMDLINE_BYTES)
		size = CMDLINE_BYTES;
	bpf_probe_read_user(event->cmdline, size, (const void *)start);
	if (!send_event(&event->header, __builtin_offsetof(struct exec_event, cmdline) + size,
			SEND_LATER))
		count_loss(LOSS_EXEC);
}

/* The task has exec'ed a program that the user may not debug. */
static __always_inline void stop_tracing(struct task_struct *task)
{
	struct thread *thread = stored_thread(task);

	if (thread) {
		end_thread(thread, task, thread->totals.since_ns);
		forget_thread(task);
	}
	if (thread || is_awaited_launch(task))
		count_loss(LOSS_FORBIDDEN);
}

HOOK("sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int former_tid)
{
	struct thread *thread = thread_of(task);

	if (!may_follow(task)) {
		stop_tracing(task);
		return 0;
	}
	if (!thread) {
		if (!is_awaited_launch(task) && !is_wanted(task))
			return 0;
		thread = adopt_thread(task);
		if (!thread)
			return 0;
		if (settings.hooked_classes & (1 << CLASS_SYSCALL)) {
			thread->syscall = settings.execve_syscall;
			thread->syscall_start_ns = thread->totals.since_ns;
		}
	} else if (former_tid != FIELD(task, pid)) {
		renumber(thread, task);
	}
	send_cmdline(thread, task);
	stack_announce(task, thread_pid(thread));
	return 0;
}

/* The other threads of a process that moves in are found by the next snapshot. */
HOOK("cgroup_attach_task")
int BPF_PROG(on_cgroup_move, struct cgroup *cgroup, const char *path, struct task_struct *task)
{
	if (!thread_of(task) && is_wanted(task))
		adopt_thread(task);
	return 0;
}
