/* Part of vmlinux.h. */
#pragma once

#define TIF_NEED_RESCHED 1
#define TIF_32BIT 22

struct user_pt_regs {
	u64 regs[31];
	u64 sp;
	u64 pc;
	u64 pstate;
};

struct pt_regs {
	u64 regs[31];
	u64 sp;
	u64 pc;
	u64 pstate;
	u64 orig_x0;
	s32 syscallno;
};

struct thread_info {
	unsigned long flags;
	u64 preempt_count;
};
