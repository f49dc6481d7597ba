/* How to find a frame's caller, in the form that the kernel and the collector share. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#include <stdbool.h>
#endif

#define UNWIND_INLINE static inline __attribute__((always_inline))

/* DWARF's register numbers. AUX is the third register that is followed from frame to frame. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_arm64)
#define UNWIND_ARM64 1
#define UNWIND_RESULT 0
#define UNWIND_FP 29
#define UNWIND_AUX 30 /* the link register */
#define UNWIND_SP 31
#define UNWIND_ALL_KNOWN 0xffffffffULL
#define UNWIND_CODE_MASK 0xffffffffffffULL /* without a return address's signature */
#else
#define UNWIND_ARM64 0
#define UNWIND_RESULT 0
#define UNWIND_RCX 2
#define UNWIND_AUX 3 /* rbx, on which ld.so bases some frames */
#define UNWIND_FP 6
#define UNWIND_SP 7
#define UNWIND_R11 11
#define UNWIND_USER_FLAGS 0x202
#define UNWIND_FREE_FLAGS 0x254dd5ULL /* those that a program can change */
#define UNWIND_ALL_KNOWN 0xffffULL
#define UNWIND_CODE_MASK (~0ULL)
#endif
#define UNWIND_CFA 32 /* a slot after the real registers, so that a rule can use it as a base */
#define UNWIND_SLOTS 33

#define UNWIND_GO_STACK_TOP 8		      /* in a goroutine's descriptor */
#define UNWIND_MAX_RETURNS 64		      /* as many return probes as the kernel arms */
#define UNWIND_MAX_POINTER_FRAME (1ULL << 20) /* a frame pointer further off than this is junk */

struct unwind_registers {
	__u64 pc;
	__u64 known; /* a bit for each slot */
	__u64 exact; /* pc is where the code was interrupted, rather than after a call */
	__u64 slots[UNWIND_SLOTS];
};

/* The return addresses that return probes have replaced with their trampoline's. */
struct unwind_returns {
	__u64 trampoline; /* 0 if there are none */
	struct {
		__u64 sp, pc; /* as they will be after the return */
	} calls[UNWIND_MAX_RETURNS];
};

enum unwind_how {
	VALUE_UNKNOWN,
	VALUE_SUM,  /* base + offset */
	VALUE_LOAD, /* *(base + offset) + addend */
};

struct unwind_value {
	__s32 offset;
	__s16 addend;
	__u8 how;
	__u8 base;
};

enum unwind_kind {
	RULE_NONE,    /* nothing is known of this code */
	RULE_COMPLEX, /* only the collector can follow it */
	RULE_END,     /* a thread's first frame */
	RULE_PLAIN,
	RULE_SIGNAL,  /* the caller was interrupted */
	RULE_PLT,     /* one more word is pushed from `plt_pushed` on, in each 16 bytes */
	RULE_POINTER, /* trusts the frame pointer, within reason */
	RULE_CLONE,   /* just after the system call: the end for the child, plain for the parent */
	/* Generated code that calls an interpreter's loop: its frame is 16 bytes, linked or not. */
	RULE_TRAMPOLINE,
	/* The CFA is the top of a goroutine's stack, which `aux` leads to, less the depth `cfa`. */
	RULE_GOROUTINE,
	/*
	 * Holds only if the caller lies in the `aux.addend` bytes at `aux.offset` from this code.
	 */
	RULE_CHECKED,
};

struct unwind_rule {
	struct unwind_value cfa, pc, fp, aux;
	__u8 kind;
	__u8 plt_pushed;
	__u8 entered_by_return; /* the return address is this code's start, and follows no call */
	__u8 unused[5];
};

enum unwind_outcome {
	UNWIND_GO_ON,
	UNWIND_COMPLETE,
	UNWIND_TRUNCATED,
	UNWIND_BROKEN,
	UNWIND_HAND_OVER,
};

#define UNWIND_UNREADABLE 0xdeadfa11deadfa11ULL /* stands for a value that cannot be had */

/* Takes a thread's own registers, once pc and the slots are filled in. */
UNWIND_INLINE void unwind_begin(struct unwind_registers *registers)
{
	registers->known = UNWIND_ALL_KNOWN;
#if UNWIND_ARM64
	registers->exact = 1;
#else
	/*
	 * `syscall` may be a function's last instruction. It leaves the next address in rcx, as a
	 * jump through rcx does, and the flags in r11.
	 */
	registers->exact = registers->slots[UNWIND_RCX] != registers->pc ||
			   (registers->slots[UNWIND_R11] & ~UNWIND_FREE_FLAGS) != UNWIND_USER_FLAGS;
#endif
}

/* An address within the frame's current instruction: a call may be a function's last. */
UNWIND_INLINE __u64 unwind_address(const struct unwind_registers *registers)
{
	return registers->pc - 1 + registers->exact;
}

/* Makes the registers the caller's. */
UNWIND_INLINE enum unwind_outcome unwind_enter(struct unwind_registers *registers, __u64 pc,
					       __u64 sp, __u64 fp, __u64 aux, bool interrupted)
{
	if (pc == UNWIND_UNREADABLE)
		return UNWIND_BROKEN;
	if (!pc)
		return interrupted ? UNWIND_BROKEN : UNWIND_COMPLETE;
	registers->pc = pc & UNWIND_CODE_MASK;
	registers->exact = interrupted;
	registers->slots[UNWIND_SP] = sp;
	registers->slots[UNWIND_FP] = fp;
	registers->slots[UNWIND_AUX] = aux;
	registers->known = 1ULL << UNWIND_SP | (__u64)(fp != UNWIND_UNREADABLE) << UNWIND_FP |
			   (__u64)(aux != UNWIND_UNREADABLE) << UNWIND_AUX;
	return UNWIND_GO_ON;
}

/* Puts back the real caller where pc is the trampoline. Calls left by longjmp do not match. */
UNWIND_INLINE void unwind_undo_probe(struct unwind_registers *registers,
				     const struct unwind_returns *returns)
{
	for (int i = 0; i < UNWIND_MAX_RETURNS && returns->calls[i].sp; i++) {
		if (returns->calls[i].sp == registers->slots[UNWIND_SP]) {
			registers->pc = returns->calls[i].pc & UNWIND_CODE_MASK;
			return;
		}
	}
}
