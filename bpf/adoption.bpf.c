/*
 * Visits every task when the collector asks, and adopts those that should be traced and are not.
 * Unlike the snapshot it is not sleepable, or it could yield the CPU while it makes task storage.
 * Many kernels would then deny task storage to all the hooks on that CPU.
 */
#include "adopt.h"
#include "stack.h"
#include "targets.h"

SEC("iter/task")
int adopt_threads(struct bpf_iter__task *ctx)
{
	struct task_struct *task = ctx->task;
	struct thread *thread;

	if (!observer.started_ns)
		learn_observer();
	if (!task || thread_of(task) || (task->flags & PF_EXITING) || !is_wanted(task))
		return 0;
	thread = adopt_thread(task);
	if (thread && task->mm)
		stack_announce(task, thread_pid(thread));
	return 0;
}
