/* Where a walk keeps its state, and its view of the thread's memory. */
#pragma once

#include "common.h"
#include "unwind/scratch.h"

#include "../vmlinux/stack.h"

/* Programs interrupt each other, so each of these has its own scratch space. */
enum stack_site {
	STACK_AT_SAMPLE,
	STACK_AT_SWITCH, /* in sched_switch, or where the thread resumes */
	STACK_AT_WAKING, /* delays a wake-up, so it is short and budgeted */
	STACK_AT_SYSCALL,
	STACK_AT_PROBE,
	STACK_AT_ITERATOR,
	STACK_SITES,
};

MAP_OF(stack_scratches, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct stack_scratch, STACK_SITES, 0);
/* The keys that the collector has been sent, each in the slot that its low bits give. */
MAP_OF(stack_seen, BPF_MAP_TYPE_ARRAY, __u32, __u64, UNWIND_SEEN_KEYS, BPF_F_MMAPABLE);

typedef HANDLE_TYPE(struct stack_scratch) scratch_handle;
#define scratch_at(handle) object_at(stack_scratches, __u32, handle)

struct unwind_memory {
	struct stack_scratch *scratch;
	struct task_struct *task;
	bool is_other; /* not the current thread, so reading may sleep; known when compiling */
};

/*
 * The verifier refuses any function that might sleep in a program that must not. So the body of a
 * loop that reads memory is compiled twice, and STACK_LOOP chooses.
 */
#define STACK_LOOP_BODY(name)                                                              \
	STACK_LOOP_BODY_OF_CURRENT(name)                                                   \
	static long name##_of_other(__u32 round, const struct unwind_memory *given)        \
	{                                                                                  \
		return name(&(struct unwind_memory){ given->scratch, given->task, true }); \
	}

#define STACK_LOOP(rounds, name, memory)                               \
	({                                                             \
		struct unwind_memory given_ = *(memory);               \
		if ((memory)->is_other)                                \
			bpf_loop(rounds, name##_of_other, &given_, 0); \
		else                                                   \
			STACK_LOOP_OF_CURRENT(rounds, name, &given_);  \
	})

#if FALLBACKS

/* The verifier goes through each round of a loop, but through a global function only once. */
#define STACK_BATCH 48
#define STACK_MOST_ROUNDS (2 * SCRIPT_MAX_FRAMES + 2)

#define STACK_LOOP_BODY_OF_CURRENT(name)                                                  \
	__noinline int name##_once(scratch_handle handle)                                 \
	{                                                                                 \
		struct stack_scratch *scratch = scratch_at(handle);                       \
		return !scratch || name(&(struct unwind_memory){ scratch, NULL, false }); \
	}                                                                                 \
	__noinline int name##_batch(scratch_handle handle, __u32 rounds)                  \
	{                                                                                 \
		_Pragma("nounroll") for (__u32 i = 0; i < STACK_BATCH; i++)               \
		{                                                                         \
			if (i + 1 > rounds || name##_once(handle))                        \
				return 1;                                                 \
		}                                                                         \
		return 0;                                                                 \
	}

#define STACK_LOOP_OF_CURRENT(rounds, name, memory)                                                \
	_Pragma("nounroll") for (__u32 done_ = 0; done_ < STACK_MOST_ROUNDS; done_ += STACK_BATCH) \
	{                                                                                          \
		if (name##_batch(handle_of((memory)->scratch), (rounds)-done_))                    \
			break;                                                                     \
	}

#else

#define STACK_LOOP_BODY_OF_CURRENT(name)                                              \
	static long name##_of_current(__u32 round, const struct unwind_memory *given) \
	{                                                                             \
		return name(&(struct unwind_memory){ given->scratch, NULL, false });  \
	}
#define STACK_LOOP_OF_CURRENT(rounds, name, memory) bpf_loop(rounds, name##_of_current, memory, 0)

#endif

#define STACK_ELEMENT(map, index)                     \
	({                                            \
		__u32 index_ = (index);               \
		bpf_map_lookup_elem(&(map), &index_); \
	})

static __always_inline __u64 *stack_seen_slot(__u64 key)
{
	return STACK_ELEMENT(stack_seen, key % UNWIND_SEEN_KEYS);
}

static __always_inline bool stack_read(struct unwind_memory *memory, void *to, __u32 size,
				       __u64 address)
{
	if (memory->is_other)
		return !bpf_copy_from_user_task(to, size, (void *)address, memory->task, 0);
	return !bpf_probe_read_user(to, size, (void *)address);
}

/* 0 if it cannot be read. */
static __always_inline __u64 stack_read_word(struct unwind_memory *memory, __u64 address)
{
	__u64 *word = (__u64 *)&memory->scratch->object[SCRIPT_OBJECT_BYTES];

	stack_read(memory, word, sizeof(*word), address);
	return *word;
}

/* A page costs little more to read than a word. */
static __always_inline bool stack_load_page(struct unwind_memory *memory, __u64 address)
{
	struct stack_page_event *page = &memory->scratch->page;

	page->address = address;
	if (stack_read(memory, page->words, STACK_PAGE_BYTES, address))
		return true;
	page->address = 1;
	return false;
}

static __always_inline __u64 unwind_read(struct unwind_memory *memory, __u64 address)
{
	struct stack_page_event *page = &memory->scratch->page;
	__u64 start = address & ~(STACK_PAGE_BYTES - 1ULL);

	if (address % 8 || (start != page->address && !stack_load_page(memory, start)))
		return UNWIND_UNREADABLE;
	return page->words[address % STACK_PAGE_BYTES / 8];
}

/* A global function, so that it is verified once in a program. */
__noinline int stack_send(scratch_handle handle, __u32 type, __u64 size, __u32 urgency)
{
	struct stack_scratch *scratch = scratch_at(handle);
	struct event_header *header;
	__u64 most;

	if (!scratch)
		return false;
	if (type == STACK_EVENT_PAGE || type == STACK_EVENT_SCRIPT_CODE) {
		header = &scratch->code.header;
		most = sizeof(scratch->code);
	} else if (type == STACK_EVENT_REGISTERS) {
		header = &scratch->state.header;
		most = sizeof(scratch->state);
	} else {
		header = &scratch->stack.header;
		most = sizeof(scratch->stack);
	}
	barrier_var(size);
	if (size > most || size < sizeof(*header))
		return false;
	*header = (struct event_header){ .type = EVENT_STACK, .subtype = type };
	return send_event(header, size, urgency);
}
