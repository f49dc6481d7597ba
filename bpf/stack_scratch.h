/* The state of a walk, and its view of the thread's memory. */
#pragma once

#include "common.h"
#include "unwind/events.h"
#include "unwind/tables.h"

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

#define STACK_SCRIPT_CHAINS 4
#define STACK_TEXT_WORDS 8

/* Loops keep their state here, where the verifier does not follow it. */
struct stack_scratch {
	__u64 busy;
	__u64 hash;
	__u64 serial;
	__u64 thread_pointer;
	__u64 cursor, cursor_end; /* of whichever loop is running */
	__u64 low, high;	  /* of a binary search */
	__u64 guarded;		  /* the guard that was last found in place */
	__u64 waking_paid_ns, last_waking_ns, last_waking_place, last_waking_key;
	__u64 callee;	   /* the address of the last frame */
	__u64 interpreter; /* the one whose threads are being searched */
	/* The innermost frame of each interpreter that the thread is in, newest first. */
	__u64 script_chains[STACK_SCRIPT_CHAINS], chain_count, chains_walked;
	__u64 text[STACK_TEXT_WORDS];
	struct unwind_image image;
	struct unwind_range range; /* that of the last frame */
	struct stack_registers_event state;
	struct stack_frames_event stack;
	union {
		struct stack_page_event page; /* also the walk's window on the stack */
		struct script_code_event code;
		__u64 saved_registers[34];
	};
	__u8 object[SCRIPT_OBJECT_BYTES + 8];
};

MAP_OF(stack_scratches, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct stack_scratch, STACK_SITES, 0);
/* The keys that the collector has been sent, each in the slot that its low bits give. */
MAP_OF(stack_seen, BPF_MAP_TYPE_ARRAY, __u32, __u64, UNWIND_SEEN_KEYS, BPF_F_MMAPABLE);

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
	static long name##_of_current(__u32 round, const struct unwind_memory *given)      \
	{                                                                                  \
		return name(&(struct unwind_memory){ given->scratch, NULL, false });       \
	}                                                                                  \
	static long name##_of_other(__u32 round, const struct unwind_memory *given)        \
	{                                                                                  \
		return name(&(struct unwind_memory){ given->scratch, given->task, true }); \
	}

#define STACK_LOOP(rounds, name, memory)                                              \
	({                                                                            \
		struct unwind_memory given_ = *(memory);                              \
		(memory)->is_other ? bpf_loop(rounds, name##_of_other, &given_, 0)    \
				   : bpf_loop(rounds, name##_of_current, &given_, 0); \
	})

#define STACK_ELEMENT(map, index)                     \
	({                                            \
		__u32 index_ = (index);               \
		bpf_map_lookup_elem(&(map), &index_); \
	})

/* At most `most`. In assembly, so that the compiler cannot check one register and use another. */
#define STACK_CLAMP(value, most)                                                           \
	({                                                                                 \
		__u64 clamped_ = (value);                                                  \
		asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(clamped_) : "i"(most)); \
		clamped_;                                                                  \
	})

static __always_inline __u64 stack_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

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

/* The slot for the next frame, of any kind. */
static __always_inline __u64 *stack_next_word(struct stack_frames_event *stack)
{
	__u64 index = (__u64)stack->kernel_count + stack->script_count + stack->user_count;

	return &stack->words[STACK_CLAMP(index, STACK_MAX_WORDS - 1)];
}

/* A global function, so that it is verified once in a program. */
__noinline int stack_send(struct stack_scratch *scratch, __u32 type, __u64 size, __u32 urgency)
{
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
