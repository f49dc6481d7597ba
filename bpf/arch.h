/* What differs between x86-64 and arm64. */
#pragma once

#include "common.h"
#include "thread_events.h"

#define SMALLEST_KERNEL_STACK 16384

/* Where in its kernel stack a task has them. Only the fallback build needs to learn this. */
__u64 registers_offset = 0;

static __always_inline struct pt_regs *user_registers(struct task_struct *task)
{
#if FALLBACKS
	return BPF_CORE_READ(task, stack) + registers_offset;
#else
	return (struct pt_regs *)bpf_task_pt_regs(task);
#endif
}

static __always_inline unsigned int task_state(struct task_struct *task)
{
#if FALLBACKS
	if (!bpf_core_field_exists(task->__state))
		return BPF_CORE_READ(task, state);
#endif
	return FIELD(task, __state);
}

static __always_inline bool must_reschedule(struct task_struct *task)
{
	return FIELD(task, thread_info.flags) & (1UL << TIF_NEED_RESCHED);
}

#if defined(__TARGET_ARCH_x86)

/* Stores are seen in order, and loads are made in order. */
#define memory_fence() barrier()
#define HAS_CHEAP_FENCE true

static __always_inline long saved_syscall(struct pt_regs *regs)
{
	return (int)FIELD(regs, orig_ax);
}

static __always_inline bool is_compat_call(struct task_struct *task)
{
	return FIELD(task, thread_info.status) & TS_COMPAT;
}

#define saved_arg1(saved) FIELD(saved, di)
#define saved_arg2(saved) FIELD(saved, si)
#define saved_arg3(saved) FIELD(saved, dx)
#define saved_arg4(saved) FIELD(saved, r10)

static __always_inline bool are_registers_of_call(struct pt_regs *regs)
{
	return (__u16)kernel_word((__u64)&regs->cs) == USER_CODE_SEGMENT &&
	       BPF_CORE_READ(regs, ip) == BPF_CORE_READ(regs, cx);
}

/*
 * The preempt count is out of reach on kernels without KALLSYMS_ALL. But an interrupt of user code
 * leaves no syscall number.
 */
static __always_inline bool is_interrupted_in_place(struct task_struct *task)
{
	return !(FIELD(task, flags) & (PF_KTHREAD | PF_EXITING)) &&
	       saved_syscall(user_registers(task)) < 0;
}

#else

#define HAS_CHEAP_FENCE (!FALLBACKS)

#if FALLBACKS
MAP_OF(fence_scratch, BPF_MAP_TYPE_HASH, __u32, __u8, 256, 0);

/* Each of these takes a lock and frees it, and two such in a row are a full barrier. */
static __always_inline void memory_fence(void)
{
	const __u32 cpu = bpf_get_smp_processor_id();

	bpf_map_delete_elem(&fence_scratch, &cpu);
	bpf_map_delete_elem(&fence_scratch, &cpu);
}
#else
/* An atomic operation that returns a value is a full barrier. */
#define memory_fence()                                     \
	({                                                 \
		__u64 word_ = 0;                           \
		__sync_val_compare_and_swap(&word_, 0, 1); \
	})
#endif

static __always_inline long saved_syscall(struct pt_regs *regs)
{
	return FIELD(regs, syscallno);
}

static __always_inline bool is_compat_call(struct task_struct *task)
{
	return FIELD(task, thread_info.flags) & (1UL << TIF_32BIT);
}

#define saved_arg1(saved) FIELD(saved, orig_x0)
#define saved_arg2(saved) FIELD(saved, regs[1])
#define saved_arg3(saved) FIELD(saved, regs[2])
#define saved_arg4(saved) FIELD(saved, regs[3])

static __always_inline bool are_registers_of_call(struct pt_regs *regs)
{
	const long number = BPF_CORE_READ(regs, syscallno);

	return number > 0 && BPF_CORE_READ(regs, regs[8]) == (__u64)number;
}

/* The counts above this bit of the preempt count move between kernels. */
#define SERVING_SOFTIRQ 0x100

static __always_inline bool is_interrupted_in_place(struct task_struct *task)
{
	return FIELD(task, thread_info.preempt_count) & SERVING_SOFTIRQ;
}

#endif

/*
 * For a task that is in a system call. Its registers are at the top of its kernel stack, whose size
 * depends on how the kernel was built, or just below.
 */
static __always_inline void learn_registers_offset(struct task_struct *task)
{
	void *stack = BPF_CORE_READ(task, stack);

	for (int i = 0; i < 6; i++) {
		registers_offset = (SMALLEST_KERNEL_STACK << i / 2) - i % 2 * 16 -
				   bpf_core_type_size(struct pt_regs);
		if (are_registers_of_call(stack + registers_offset))
			return;
	}
	registers_offset = SMALLEST_KERNEL_STACK - bpf_core_type_size(struct pt_regs);
}

/* A kernel stack is at most this or one page, and no other begins within that distance. */
#define KERNEL_STACK_BYTES 32768

/* An interrupt mostly runs on a stack of its own. `stack_address` is on the current one. */
static __always_inline bool in_interrupt(struct task_struct *task, __u64 stack_address)
{
	const __u64 depth = stack_address - (__u64)BPF_CORE_READ(task, stack);

	return (depth >= KERNEL_STACK_BYTES && depth >= settings.page_size) ||
	       is_interrupted_in_place(task);
}
