/* The state of a walk, in the form that the kernel and the collector share. */
#pragma once

#include "unwind/events.h"
#include "unwind/tables.h"

#define STACK_SCRIPT_CHAINS 4
#define STACK_TEXT_WORDS 8

/* Loops keep their state here, where the verifier does not follow it. */
struct stack_scratch {
	__u64 busy;
	__u64 handle; /* its key in the map */
	__u64 hash;
	__u64 serial;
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

#ifdef __bpf__
/* At most `most`. In assembly, so that the compiler cannot check one register and use another. */
#define STACK_CLAMP(value, most)                                                           \
	({                                                                                 \
		__u64 clamped_ = (value);                                                  \
		asm volatile("if %0 <= %1 goto +1; %0 = %1" : "+r"(clamped_) : "i"(most)); \
		clamped_;                                                                  \
	})
#else
#define STACK_CLAMP(value, most) ((value) < (most) ? (__u64)(value) : (__u64)(most))
#endif

UNWIND_INLINE __u64 stack_mix(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* The slot for the next frame, of any kind. */
UNWIND_INLINE __u64 *stack_next_word(struct stack_frames_event *stack)
{
	__u64 index = (__u64)stack->kernel_count + stack->script_count + stack->user_count;

	return &stack->words[STACK_CLAMP(index, STACK_MAX_WORDS - 1)];
}
