/* What the kernel knows of a thread's user side: its image, registers and return probes. */
#pragma once

#include "arch.h"
#include "stack_scratch.h"

#define STACK_TRAMPOLINE_BYTES 32

static __always_inline struct task_struct___stack *stack_task(struct task_struct *task)
{
	return (struct task_struct___stack *)task;
}

/* Differs for each process, and after each exec. */
static __always_inline __u64 stack_image_of(struct task_struct *task)
{
	struct task_struct___stack *fields = stack_task(task);
	struct task_struct___stack *leader = FIELD(fields, group_leader);

	return stack_mix(stack_mix(FIELD(leader, start_time), FIELD(fields, tgid)),
			 FIELD(fields, self_exec_id));
}

/* False while exec loads the new image, as the registers are still the old one's. */
static __always_inline bool stack_has_user_side(struct task_struct *task)
{
	struct task_struct___stack *fields = stack_task(task);
	struct mm_struct___stack *mm = FIELD(fields, mm);

	return mm && !(FIELD(fields, flags) & (STACK_PF_KTHREAD | STACK_PF_IO_WORKER)) &&
	       FIELD(mm, start_code);
}

static __always_inline __u64 stack_thread_pointer(struct task_struct *task)
{
#if UNWIND_ARM64
	return FIELD(stack_task(task), thread.uw.tp_value);
#else
	return FIELD(stack_task(task), thread.fsbase);
#endif
}

/* Returns false for 32-bit code. The layout of the saved registers is part of the ABI. */
static __always_inline bool stack_load_registers(struct stack_scratch *scratch,
						 struct task_struct *task)
{
	struct unwind_registers *registers = &scratch->state.registers;
	const void *source = user_registers(task);
	__u64 *saved = scratch->saved_registers;

	scratch->state.thread_pointer = stack_thread_pointer(task);
#if UNWIND_ARM64
	bpf_probe_read_kernel(saved, 34 * 8, source);
	__builtin_memcpy(registers->slots, saved, 32 * 8);
	registers->pc = saved[32];
	unwind_begin(registers);
	return !(saved[33] & 0x10);
#else
	const int position[] = { 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0 };

	bpf_probe_read_kernel(saved, 21 * 8, source);
#pragma unroll
	for (int i = 0; i < 16; i++)
		registers->slots[i] = saved[position[i]];
	registers->pc = saved[16];
	unwind_begin(registers);
	registers->exact |= (long)saved[15] < 0; /* not in a system call */
	return (__u16)saved[17] != 0x23;
#endif
}

/* At the end of exec, they are neither those of the system call nor yet the new image's first. */
static __always_inline bool stack_registers_are_stale(const struct stack_scratch *scratch,
						      struct task_struct *task)
{
	const struct unwind_registers *registers = &scratch->state.registers;
	struct task_struct___stack *fields = stack_task(task);

	return registers->exact && BITFIELD(fields, in_execve) &&
	       registers->slots[UNWIND_SP] != BPF_CORE_READ(fields, mm, start_stack);
}

static long stack_note_return(__u32 index, struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	struct return_instance___stack *instance = (void *)scratch->cursor;
	__u64 at = index;

	barrier_var(at);
	if (at >= UNWIND_MAX_RETURNS)
		return 1;
	scratch->state.returns.calls[at].sp = 0;
	if (!instance)
		return 1;
	/* On x86 the return pops the address. */
	scratch->state.returns.calls[at].sp =
		BPF_CORE_READ(instance, stack) + (UNWIND_ARM64 ? 0 : 8);
	scratch->state.returns.calls[at].pc = BPF_CORE_READ(instance, orig_ret_vaddr);
	scratch->cursor = (__u64)BPF_CORE_READ(instance, next);
	return 0;
}

/* Notes the hijacked returns, and moves a thread that is in the probes' own page out of it. */
__noinline int stack_note_probes(scratch_handle handle, __u64 task_address)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct task_struct___stack *task = (void *)task_address;
	struct uprobe_task___stack *probes = BPF_CORE_READ(task, utask);
	struct unwind_memory memory = { .scratch = scratch };
	struct unwind_registers *registers;
	struct unwind_returns *returns;
	__u64 offset;

	if (!scratch)
		return 0;
	registers = &scratch->state.registers;
	returns = &scratch->state.returns;
	returns->trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);
	scratch->cursor = (__u64)BPF_CORE_READ(probes, return_instances);
	BOUNDED_LOOP(UNWIND_MAX_RETURNS, UNWIND_MAX_RETURNS, stack_note_return, &memory);

	offset = registers->pc - returns->trampoline;
	if (offset < STACK_TRAMPOLINE_BYTES && returns->calls[0].sp) {
		registers->pc = returns->calls[0].pc;
		registers->slots[UNWIND_SP] = returns->calls[0].sp;
		registers->exact = 0;
	} else if (offset >= STACK_TRAMPOLINE_BYTES && offset < settings.page_size) {
		registers->pc = BPF_CORE_READ(probes, vaddr);
	}
	return 0;
}

static __always_inline void stack_load_probes(struct stack_scratch *scratch,
					      struct task_struct *task)
{
	scratch->state.returns.trampoline = 0;
	if (!bpf_core_field_exists(stack_task(task)->utask) || !FIELD(stack_task(task), utask))
		return;
	/* Through memory, which makes the pointer a plain number to the verifier. */
	*(volatile __u64 *)&scratch->cursor = (__u64)task;
	stack_note_probes(handle_of(scratch), *(volatile __u64 *)&scratch->cursor);
}
