/* Why a thread waits, read from its saved registers: this needs no syscall hook. */
#pragma once

#include "arch.h"
#include "descriptors.h"
#include "lock_memory.h"
#include "thread.h"

#define FUTEX_WAIT 0
#define FUTEX_PRIVATE 0x80

#define F_SETLKW 7
#define F_OFD_SETLKW 38

static __always_inline __s32 syscall_number(struct task_struct *task, long number)
{
	if (number < 0 || number >= COMPAT_SYSCALL)
		return NO_SYSCALL;
	return is_compat_call(task) ? number + COMPAT_SYSCALL : number;
}

static __always_inline struct syscall_traits traits_of(__u64 syscall)
{
	struct syscall_traits traits = { .kind = WAIT_OTHER, .call_class = CLASS_SYSCALL };

	if (syscall < MAX_SYSCALLS) {
		barrier_var(syscall);
		syscall &= MAX_SYSCALLS - 1;
		traits.kind = settings.syscalls[syscall].kind;
		traits.call_class = settings.syscalls[syscall].call_class;
		traits.takes_fd = settings.syscalls[syscall].takes_fd;
		traits.second_fd = settings.syscalls[syscall].second_fd;
		traits.detail = settings.syscalls[syscall].detail;
	}
	return traits;
}

static __always_inline __u64 threshold_of(__u8 call_class)
{
	return settings.threshold_ns[call_class & 7];
}

/* A wait for a file's lock, or in a ring that may have nothing in flight. */
__attribute__((unused)) static __noinline void refine_by_file(struct wait_reason *reason,
							      struct task_struct *task, __u8 detail)
{
	struct pt_regs *regs = user_registers(task);
	struct file *file = file_of_call(task, detail, saved_arg1(regs));
	const __u32 command = saved_arg2(regs);

	if (detail == DETAIL_IO_URING) {
		reason->kind = ring_has_requests(file) ? WAIT_IO : WAIT_POLL;
	} else if (detail == DETAIL_FLOCK || command == F_SETLKW || command == F_OFD_SETLKW) {
		reason->kind = WAIT_LOCK;
		reason->address = file ? file_key(file, detail) : 0;
	}
}

/* A parent that waits for its vfork child counts as frozen too, but cannot be interrupted. */
static __always_inline bool is_stopped(struct task_struct *task, unsigned int state)
{
	return (state & (TASK_STOPPED | TASK_TRACED)) ||
	       ((state & TASK_INTERRUPTIBLE) && BITFIELD(task, frozen));
}

/* Fills the thread's reason but for the owner. Returns whether it is a futex that may have one. */
static __always_inline bool read_reason(struct thread *thread, struct task_struct *task,
					unsigned int state)
{
	struct wait_reason *reason = &thread->totals.reason;
	struct syscall_traits traits;
	struct pt_regs *regs;
	__u32 operation;

	*reason = (struct wait_reason){ .syscall = NO_SYSCALL, .call_class = CLASS_SYSCALL };
	/* In all these, the saved syscall number is stale or was never set. */
	if (is_stopped(task, state)) {
		reason->kind = WAIT_STOPPED;
		return false;
	}
	if (FIELD(task, flags) & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) {
		reason->kind = BITFIELD(task, in_iowait) ? WAIT_IO : WAIT_OTHER;
		return false;
	}

	regs = user_registers(task);
	reason->syscall = syscall_number(task, saved_syscall(regs));
	if (reason->syscall == NO_SYSCALL) {
		reason->kind = WAIT_PAGE_FAULT;
		return false;
	}
	traits = traits_of(reason->syscall);
	if (reason->syscall != settings.restart_syscall) {
		thread->interrupted_kind = traits.kind;
		thread->interrupted_class = traits.call_class;
	}
	reason->kind = thread->interrupted_kind;
	reason->call_class = thread->interrupted_class;
	if (reason->kind == WAIT_OTHER && BITFIELD(task, in_iowait))
		reason->kind = WAIT_IO;
	if (traits.detail) {
		refine_by_file(reason, task, traits.detail);
		return false;
	}
	if (reason->kind != WAIT_FUTEX)
		return false;

	reason->address = saved_arg1(regs);
	if (reason->syscall != settings.futex_syscall &&
	    reason->syscall != settings.restart_syscall)
		return false;
	operation = saved_arg2(regs);
	reason->has_timeout = saved_arg4(regs) != 0;
	reason->is_shared = !(operation & FUTEX_PRIVATE);
	if (is_pi_lock(operation) || ((operation & FUTEX_COMMAND) == FUTEX_WAIT &&
				      (__u32)saved_arg3(regs) == MUTEX_CONTENDED))
		reason->kind = WAIT_LOCK;
	return true;
}
