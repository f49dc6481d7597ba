/* Times calls that need not block. These hooks slow every task, so they are off by default. */
#include "file_totals.h"
#include "object.h"
#include "reason.h"
#include "stack.h"
#include "thread.h"

#define EINTR 4
#define FIRST_RESTART_CODE 512
#define LAST_RESTART_CODE 516

MAP_OF(syscall_sums, BPF_MAP_TYPE_HASH, struct syscall_key, struct syscall_sum, 1,
       BPF_F_NO_PREALLOC);

HOOK("sys_enter")
int BPF_PROG(on_syscall_enter, struct pt_regs *regs, long number)
{
	struct task_struct *task = current_task();
	__s32 syscall = syscall_number(task, number);
	struct thread *thread;

	if (syscall == NO_SYSCALL ||
	    !(settings.hooked_classes & (1 << traits_of(syscall).call_class)))
		return 0;
	thread = thread_of(task);
	if (!thread)
		return 0;
	thread->syscall = syscall;
	thread->syscall_fd = saved_arg1(regs);
	/* Another thread may close the descriptor, and reuse it, before this call returns. */
	thread->syscall_file =
		traits_of(syscall).takes_fd
			? (__u64)file_of_call(task, traits_of(syscall).detail, thread->syscall_fd)
			: 0;
	thread->syscall_waited_ns = thread->totals.phase_ns[PHASE_WAITING];
	thread->syscall_start_ns = bpf_ktime_get_ns();
	return 0;
}

/* Only the thread itself writes its sums, so plain additions are exact. */
static __always_inline void total_syscall(const struct thread *thread, __u64 length_ns, long result)
{
	struct syscall_key key = { .thread = thread_serial(thread), .syscall = thread->syscall };
	struct syscall_sum *sum = bpf_map_lookup_elem(&syscall_sums, &key);

	if (!sum) {
		struct syscall_sum first = { .min_ns = length_ns };

		bpf_map_update_elem(&syscall_sums, &key, &first, BPF_NOEXIST);
		sum = bpf_map_lookup_elem(&syscall_sums, &key);
		if (!sum) {
			count_loss(LOSS_SYSCALL_TOTAL);
			return;
		}
	}
	sum->count++;
	sum->errors += is_error(result);
	sum->results += result > 0 ? result : 0;
	sum->total_ns += length_ns;
	if (length_ns < sum->min_ns)
		sum->min_ns = length_ns;
	if (length_ns > sum->max_ns)
		sum->max_ns = length_ns;
}

static __always_inline __u32 second_fd(struct pt_regs *regs, struct syscall_traits traits)
{
	__u32 second = saved_arg2(regs);
	__u32 third = saved_arg3(regs);

	return traits.second_fd == 2 ? second : third;
}

HOOK("sys_exit")
int BPF_PROG(on_syscall_exit, struct pt_regs *regs, long result)
{
	struct task_struct *task = current_task();
	struct thread *thread = thread_of(task);
	struct syscall_event event = { .header.type = EVENT_SYSCALL, .has_result = true };
	struct syscall_traits traits;

	if (!thread || !thread->syscall_start_ns)
		return 0;
	event.start_ns = thread->syscall_start_ns;
	event.end_ns = bpf_ktime_get_ns();
	thread->syscall_start_ns = 0;

	if (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE) {
		result = -EINTR;
		/* Its process is ending, so the call never returns. */
		event.has_result = !(BPF_CORE_READ(task, signal, flags) & SIGNAL_GROUP_EXIT);
	}
	if (event.has_result)
		total_syscall(thread, event.end_ns - event.start_ns, result);

	traits = traits_of(thread->syscall);
	if (traits.takes_fd && (settings.hooked_classes & (1 << CLASS_IO))) {
		/* A call that began before the thread was traced has no file noted. */
		total_file(handle_of(thread),
			   thread->syscall_file
				   ?: (__u64)file_of_call(task, traits.detail, thread->syscall_fd),
			   event.start_ns, event.end_ns, result);
		if (traits.second_fd)
			total_file(handle_of(thread), (__u64)file_of(task, second_fd(regs, traits)),
				   event.start_ns, event.end_ns, result);
	}
	if (event.end_ns - event.start_ns < threshold_of(traits.call_class))
		return 0;
	event.header.thread = thread_serial(thread);
	event.syscall = thread->syscall;
	event.result = result;
	if (settings.stack_depth)
		event.stack_key = stack_capture(ctx, thread_pid(thread), STACK_AT_SYSCALL);
	event.has_object = traits.takes_fd &&
			   send_object(&thread->object, thread_serial(thread),
				       file_of_call(task, traits.detail, thread->syscall_fd));
	if (!send_event(&event.header, sizeof(event), SEND_LATER))
		count_loss(LOSS_SYSCALL);
	return 0;
}
