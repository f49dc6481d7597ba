/* What differs between x86-64 and arm64. */
#pragma once

#include "common.h"
#include "thread_events.h"

static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
	return (struct pt_regs *)bpf_task_pt_regs(task);
}

#if defined(__TARGET_ARCH_x86)

/* Stores are seen in order, and loads are made in order. */
#define memory_fence() barrier()

static __always_inline long saved_syscall(const struct pt_regs *regs)
{
	return (int)regs->orig_ax;
}

static __always_inline bool is_compat_call(const struct task_struct *task)
{
	return task->thread_info.status & TS_COMPAT;
}

#define saved_arg1(saved) ((saved)->di)
#define saved_arg2(saved) ((saved)->si)
#define saved_arg3(saved) ((saved)->dx)
#define saved_arg4(saved) ((saved)->r10)

/*
 * The preempt count is out of reach on kernels without KALLSYMS_ALL. But an interrupt of user code
 * leaves no syscall number.
 */
static __always_inline bool is_interrupted_in_place(struct task_struct *task)
{
	return !(task->flags & (PF_KTHREAD | PF_EXITING)) &&
	       saved_syscall(user_registers(task)) < 0;
}

#else

/* An atomic operation that returns a value is a full barrier. */
#define memory_fence()                                     \
	({                                                 \
		__u64 word_ = 0;                           \
		__sync_val_compare_and_swap(&word_, 0, 1); \
	})

static __always_inline long saved_syscall(const struct pt_regs *regs)
{
	return regs->syscallno;
}

static __always_inline bool is_compat_call(const struct task_struct *task)
{
	return task->thread_info.flags & (1UL << TIF_32BIT);
}

#define saved_arg1(saved) ((saved)->orig_x0)
#define saved_arg2(saved) ((saved)->regs[1])
#define saved_arg3(saved) ((saved)->regs[2])
#define saved_arg4(saved) ((saved)->regs[3])

/* The counts above this bit of the preempt count move between kernels. */
#define SERVING_SOFTIRQ 0x100

static __always_inline bool is_interrupted_in_place(struct task_struct *task)
{
	return task->thread_info.preempt_count & SERVING_SOFTIRQ;
}

#endif

/* A kernel stack is at most this or one page, and no other begins within that distance. */
#define KERNEL_STACK_BYTES 32768

/* An interrupt mostly runs on a stack of its own. `stack_address` is on the current one. */
static __always_inline bool in_interrupt(struct task_struct *task, __u64 stack_address)
{
	const __u64 depth = stack_address - (__u64)BPF_CORE_READ(task, stack);

	return (depth >= KERNEL_STACK_BYTES && depth >= settings.page_size) ||
	       is_interrupted_in_place(task);
}
