/* Why a thread waits, read from its saved registers: this needs no syscall hook. */
#pragma once

#include "arch.h"
#include "thread.h"

#define FUTEX_COMMAND 0x7f
#define FUTEX_WAIT 0
#define FUTEX_LOCK_PI 6
#define FUTEX_LOCK_PI2 13
#define FUTEX_TID_MASK 0x3fffffff

/* glibc's mutex and write-locked rwlock: the value of a contended word, and the owner's field. */
#define MUTEX_CONTENDED 2
#define MUTEX_OWNER_OFFSET 8
#define RWLOCK_CONTENDED 3
#define RWLOCK_WRITER_OFFSET 16
#define ROBUST_CONTENDED 0x80000000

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
	}
	return traits;
}

static __always_inline __u64 threshold_of(__u8 call_class)
{
	return settings.threshold_ns[call_class & 7];
}

static __always_inline bool is_pi_lock(__u32 command)
{
	return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

/* Where the tid of the futex's owner may be, or 0. */
static __always_inline __u64 owner_address(const struct pt_regs *regs)
{
	__u64 word = saved_arg1(regs);
	__u32 value = saved_arg3(regs);

	if (is_pi_lock(saved_arg2(regs) & FUTEX_COMMAND) || value > ROBUST_CONTENDED)
		return word;
	if (value == MUTEX_CONTENDED)
		return word + MUTEX_OWNER_OFFSET;
	if (value == RWLOCK_CONTENDED)
		return (word & ~7ULL) + RWLOCK_WRITER_OFFSET;
	return 0;
}

/* A parent that waits for its vfork child counts as frozen too, but cannot be interrupted. */
static __always_inline bool is_stopped(struct task_struct *task, unsigned int state)
{
	return (state & (TASK_STOPPED | TASK_TRACED)) ||
	       ((state & TASK_INTERRUPTIBLE) && BPF_CORE_READ_BITFIELD(task, frozen));
}

/* Fills the thread's reason but for the owner, and returns the address to read that from, or 0. */
static __always_inline __u64 read_reason(struct thread *thread, struct task_struct *task,
					 unsigned int state)
{
	struct wait_reason *reason = &thread->totals.reason;
	struct syscall_traits traits;
	const struct pt_regs *regs;
	__u32 command;

	*reason = (struct wait_reason){ .syscall = NO_SYSCALL, .call_class = CLASS_SYSCALL };
	/* In all these, the saved syscall number is stale or was never set. */
	if (is_stopped(task, state)) {
		reason->kind = WAIT_STOPPED;
		return 0;
	}
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING)) {
		reason->kind = BPF_CORE_READ_BITFIELD(task, in_iowait) ? WAIT_IO : WAIT_OTHER;
		return 0;
	}

	regs = user_registers(task);
	reason->syscall = syscall_number(task, saved_syscall(regs));
	if (reason->syscall == NO_SYSCALL) {
		reason->kind = WAIT_PAGE_FAULT;
		return 0;
	}
	if (reason->syscall != settings.restart_syscall) {
		traits = traits_of(reason->syscall);
		thread->interrupted_kind = traits.kind;
		thread->interrupted_class = traits.call_class;
	}
	reason->kind = thread->interrupted_kind;
	reason->call_class = thread->interrupted_class;
	if (reason->kind == WAIT_OTHER && BPF_CORE_READ_BITFIELD(task, in_iowait))
		reason->kind = WAIT_IO;
	if (reason->kind != WAIT_FUTEX)
		return 0;

	reason->address = saved_arg1(regs);
	if (reason->syscall != settings.futex_syscall &&
	    reason->syscall != settings.restart_syscall)
		return 0;
	command = saved_arg2(regs) & FUTEX_COMMAND;
	reason->has_timeout = saved_arg4(regs) != 0;
	if (is_pi_lock(command) ||
	    (command == FUTEX_WAIT && (__u32)saved_arg3(regs) == MUTEX_CONTENDED))
		reason->kind = WAIT_LOCK;
	return owner_address(regs);
}
