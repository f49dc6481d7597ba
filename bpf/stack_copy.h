/* Hands a walk over to the collector: the registers, and the raw stack from there up. */
#pragma once

#include "stack_thread.h"

#define STACK_COPY_BYTES (2ULL << 20)
/* When a wake-up is waiting, or the top of the stack is not known. */
#define STACK_SHORT_COPY_BYTES (64ULL << 10)
#define STACK_LARGEST_BYTES (64ULL << 20)
/* A leaf's red zone, and registers that an epilogue has popped while their rules still hold. */
#define STACK_BYTES_BELOW_SP 128
#define STACK_DIGEST_WORDS 8
#define STACK_DIGEST_ROUNDS (STACK_PAGE_BYTES / 8 / STACK_DIGEST_WORDS)

static long stack_digest_words(__u32 round, struct unwind_memory *memory)
{
	struct stack_page_event *page = &memory->scratch->page;
	const __u64 *words = &page->words[round * STACK_DIGEST_WORDS % (STACK_PAGE_BYTES / 8)];
	__u64 digest = page->digest;

#pragma unroll
	for (int i = 0; i < STACK_DIGEST_WORDS; i++)
		digest = stack_mix(digest, words[i]);
	page->digest = digest | 1;
	return 0;
}

/*
 * A page that was sent before goes as its digest alone. Whole copies of a deep stack would fill the
 * ring before the collector could load its tables.
 */
__noinline int stack_send_page(scratch_handle handle)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct unwind_memory memory = { .scratch = scratch };
	struct stack_page_event *page;
	__u64 *seen;

	if (!scratch)
		return false;
	page = &scratch->page;
	page->key = scratch->stack.key;
	/* The page that holds the stack pointer is never the same twice. */
	page->digest = page->address > scratch->state.registers.slots[UNWIND_SP];
	if (!page->digest)
		return stack_send(handle_of(scratch), STACK_EVENT_PAGE, sizeof(*page),
				  SEND_IF_ROOM);
	BOUNDED_LOOP(STACK_DIGEST_ROUNDS, STACK_DIGEST_ROUNDS, stack_digest_words, &memory);
	seen = stack_seen_slot(page->digest >> 1);
	if (!seen)
		return false;
	if (*seen == page->digest)
		return stack_send(handle_of(scratch), STACK_EVENT_PAGE,
				  sizeof(*page) - sizeof(page->words), SEND_IF_ROOM);
	if (!stack_send(handle_of(scratch), STACK_EVENT_PAGE, sizeof(*page), SEND_IF_ROOM))
		return false;
	*seen = page->digest;
	return true;
}

static __always_inline long stack_copy_page(struct unwind_memory *memory)
{
	struct stack_scratch *scratch = memory->scratch;
	__u64 address = scratch->cursor;

	if (address >= scratch->cursor_end)
		return 1;
	scratch->cursor += STACK_PAGE_BYTES;
	/* Much of a large local array may never have been touched. */
	if (!stack_load_page(memory, address) || stack_send_page(handle_of(scratch)))
		return 0;
	scratch->stack.flags |= STACK_COPY_CUT;
	return 1;
}
STACK_LOOP_BODY(stack_copy_page)

static __always_inline void stack_copy(struct unwind_memory *memory, __u64 from, __u64 to,
				       __u64 most)
{
	memory->scratch->cursor = from & ~(STACK_PAGE_BYTES - 1ULL);
	memory->scratch->cursor_end = to;
	STACK_LOOP(most / STACK_PAGE_BYTES, stack_copy_page, memory);
}

static __always_inline void stack_copy_all(struct unwind_memory *memory, struct task_struct *task,
					   __u64 most)
{
	struct task_struct___stack *fields = stack_task(task);
	struct stack_scratch *scratch = memory->scratch;
	__u64 sp = scratch->state.registers.slots[UNWIND_SP];
	__u64 first_top = BPF_CORE_READ(fields, mm, start_stack) + 8;
	const __u64 signal_stack = FIELD(fields, sas_ss_sp);
	const __u64 signal_stack_bytes = FIELD(fields, sas_ss_size);
	/* C libraries put a thread's descriptor above its stack. */
	__u64 top = scratch->state.thread_pointer;

	if (sp - signal_stack < signal_stack_bytes)
		top = signal_stack + signal_stack_bytes;
	else if (first_top - sp < STACK_LARGEST_BYTES)
		top = first_top;
	else if (top - sp >= STACK_LARGEST_BYTES)
		top = sp + STACK_SHORT_COPY_BYTES;
	stack_copy(memory, sp - STACK_BYTES_BELOW_SP, top, most);

	/* A handler on its own stack has interrupted the thread's, at a depth not known here. */
	if (sp - signal_stack < signal_stack_bytes) {
		top = FIELD(fields, pid) == FIELD(fields, tgid) ? first_top
								: scratch->state.thread_pointer;
		stack_copy(memory, top - STACK_SHORT_COPY_BYTES, top, 2 * STACK_SHORT_COPY_BYTES);
	}
}

/* A key of its own, as its frames are not all known. */
static __always_inline void stack_begin_hand_over(struct stack_scratch *scratch,
						  enum stack_site site)
{
	scratch->stack.key = stack_mix(++scratch->serial, (__u64)bpf_get_smp_processor_id() << 48 |
								  (__u64)site << 44) |
			     1;
}

static __always_inline void stack_send_registers(struct stack_scratch *scratch)
{
	__u64 size = sizeof(scratch->state);

	scratch->state.key = scratch->stack.key;
	if (!scratch->state.returns.trampoline)
		size -= sizeof(scratch->state.returns);
	if (!stack_send(handle_of(scratch), STACK_EVENT_REGISTERS, size, SEND_LATER))
		scratch->stack.flags |= STACK_COPY_CUT;
}

static __always_inline void stack_hand_over(struct unwind_memory *memory, struct task_struct *task,
					    enum stack_site site)
{
	struct stack_scratch *scratch = memory->scratch;

	stack_begin_hand_over(scratch, site);
	if (scratch->stack.limit > 1 && !(scratch->stack.flags & STACK_FOREIGN))
		stack_copy_all(memory, task,
			       site == STACK_AT_WAKING ? STACK_SHORT_COPY_BYTES : STACK_COPY_BYTES);
	stack_send_registers(scratch);
}
