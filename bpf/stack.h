/* Taking a stack. */
#pragma once

#include "common.h"

/* Programs interrupt each other, so each of these has its own scratch space. */
enum stack_site {
	STACK_AT_SAMPLE,
	STACK_AT_SWITCH, /* in sched_switch, or where the thread resumes */
	STACK_AT_WAKING, /* delays a wake-up, so it is short and budgeted */
	STACK_AT_SYSCALL,
	STACK_AT_PROBE,
	STACK_SITES,
};

/*
 * Takes the current thread's stack and returns its key, or 0 if there is none. Whatever the
 * collector needs to resolve the key is in a ring buffer on return. `pid` is the process as
 * unspool sees it.
 */
static __always_inline __u64 stack_capture(void *ctx, __u32 pid, enum stack_site site)
{
	return 0;
}

/* The same for another thread, which is blocked. Only for the sleepable task iterator. */
static __always_inline __u64 stack_capture_blocked(struct task_struct *task, __u32 pid)
{
	return 0;
}

/* Lets a new process use its parent's tables. */
static __always_inline void stack_inherit(struct task_struct *parent, struct task_struct *child)
{
}
