/*
 * Visits every task when the collector asks, and adopts those that should be traced and are not.
 * Unlike the snapshot it is not sleepable, or it could yield the CPU while it makes task storage.
 * Many kernels would then deny task storage to all the hooks on that CPU.
 */
#include "adopt.h"
#include "stack.h"
#include "targets.h"

static __always_inline void adopt_if_wanted(struct task_struct *task)
{
	struct thread *thread;

	if (thread_of(task) || (FIELD(task, flags) & PF_EXITING) || !is_wanted(task))
		return;
	thread = adopt_thread(task);
	if (thread && FIELD(task, mm))
		stack_announce(task, thread_pid(thread));
}

SEC("iter/task")
int adopt_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;

	if (!observer.started_ns)
		learn_observer();
	if (task)
		adopt_if_wanted(task);
	return 0;
}

#if FALLBACKS

#define TASKS_PER_BATCH 256
#define MOST_TASK_BATCHES 1024

#define task_at(link, field) \
	((struct task_struct *)((link)-bpf_core_field_offset(struct task_struct, field)))

/* The next thread of the process, or else the next process. The idle task is the last. */
__noinline __u64 adopt_and_go_on(__u64 address)
{
	struct task_struct *task = (struct task_struct *)address;
	const __u64 next = (__u64)BPF_CORE_READ(task, thread_node.next);

	if (!BPF_CORE_READ(task, pid))
		return 0;
	adopt_if_wanted(task);
	if (next != (__u64)&BPF_CORE_READ(task, signal)->thread_head)
		return (__u64)task_at(next, thread_node);
	return (__u64)task_at((__u64)BPF_CORE_READ(task, group_leader, tasks.next), tasks);
}

__noinline __u64 adopt_batch(__u64 task)
{
	for (int i = 0; i < TASKS_PER_BATCH && task; i++)
		task = adopt_and_go_on(task);
	return task;
}

/* The list of processes begins after the idle task, from which all descend. */
static __always_inline __u64 first_process(void)
{
	struct task_struct *task = current_task();

	for (int i = 0; i < MAX_ANCESTORS && BPF_CORE_READ(task, pid); i++)
		task = BPF_CORE_READ(task, real_parent);
	return (__u64)task_at((__u64)BPF_CORE_READ(task, tasks.next), tasks);
}

/* Without BTF there is no iterator. The keeper runs this, which keeps any task from being freed. */
SEC("raw_tp")
int adopt_from_list(void *ctx)
{
	__u64 task = first_process();

	if (!observer.started_ns)
		learn_observer();
	for (int i = 0; i < MOST_TASK_BATCHES && task; i++)
		task = adopt_batch(task);
	return 0;
}

#endif
