/* Part of vmlinux.h. */
#pragma once

#define TS_COMPAT 0x2
#define TIF_NEED_RESCHED 3
#define USER_CODE_SEGMENT 0x33

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax;
	unsigned long ip;
	unsigned long cs;
	unsigned long flags;
	unsigned long sp;
};

struct thread_info {
	unsigned long flags;
	u32 status;
};
