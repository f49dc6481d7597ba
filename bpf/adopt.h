/* Starting to trace a thread. */
#pragma once

#include "numbers.h"
#include "pids.h"
#include "queueing.h"
#include "reason.h"
#include "thread.h"

#define NO_CPU 0xffffffff

/* A random half to one and a half periods, so that sampling falls in step with no loop. */
static __always_inline __s64 jittered_period(void)
{
	return settings.wait_period_ns / 2 + bpf_get_prandom_u32() % settings.wait_period_ns;
}

static __always_inline void send_birth(struct thread *thread)
{
	thread->totals.header.subtype = THREAD_BORN;
	/* If this is lost, the next snapshot or the thread's end tells the same. */
	send_event(&thread->totals.header, __builtin_offsetof(struct thread_event, since_ns),
		   SEND_LATER);
}

/*
 * Fills in the thread's identity. The serial number is set last, as the hooks ignore it until then.
 */
static __noinline void begin_thread(struct thread *thread, struct task_struct *task, __u32 phase)
{
	struct thread_identity *identity = &thread->totals.identity;
	__u32 serial = take_number(SERIES_OF_THREADS);

	if (!serial)
		count_loss(LOSS_THREAD);
	identity->pid = visible_pid(task);
	identity->tid = visible_tid(task);
	identity->ppid = visible_pid(BPF_CORE_READ(task, group_leader, real_parent));
	identity->inner_tid = inner_tid(task);
	identity->kernel_pid = FIELD(task, tgid);
	identity->process_start = BPF_CORE_READ(task, group_leader, start_time);
	read_names(identity, task);

	thread->last_cpu = NO_CPU;
	thread->interrupted_kind = WAIT_SLEEP;
	thread->interrupted_class = CLASS_SLEEP;
	thread->wait_until_sample_ns = jittered_period() - settings.wait_period_ns / 2;
	thread->queue_until_sample_ns = jittered_period() - settings.wait_period_ns / 2;
	thread->totals.phase = phase;
	thread->totals.header.type = EVENT_THREAD;
	identity->start_ns = bpf_ktime_get_ns();
	thread->totals.since_ns = identity->start_ns;
	begin_probed_thread(task, serial, identity->pid);
	memory_fence();
	thread->totals.header.thread = serial;
}

static __always_inline __u32 observed_phase(struct task_struct *task)
{
	if (BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu))
		return PHASE_RUNNING;
	return task_state(task) == TASK_RUNNING ? PHASE_RUNNABLE : PHASE_WAITING;
}

/* For a thread that was running before we came: takes its phase from the task's present state. */
static __always_inline void guess_phase(struct thread *thread, struct task_struct *task,
					__u32 phase)
{
	thread->is_guessed = true;
	thread->totals.phase = phase;
	if (phase != PHASE_WAITING)
		return;
	thread->run_delay_ns = run_delay(task);
	read_reason(thread, task, task_state(task));
	if (settings.hooked_classes & (1 << thread->totals.reason.call_class) &&
	    thread->totals.reason.syscall != NO_SYSCALL) {
		thread->syscall = thread->totals.reason.syscall;
		thread->syscall_fd = saved_arg1(user_registers(task));
		thread->syscall_start_ns = thread->totals.since_ns;
	}
}

static __always_inline struct thread *adopt_thread(struct task_struct *task)
{
	struct thread *thread = store_thread(task);
	__u32 phase = observed_phase(task);

	if (!thread)
		return NULL;
	/* Faults count from here. */
	thread->totals.identity.earlier_minor_faults = FIELD(task, min_flt);
	thread->totals.identity.earlier_major_faults = FIELD(task, maj_flt);
	thread->is_guessed = true;
	begin_thread(thread, task, phase);
	guess_phase(thread, task, phase);
	send_birth(thread);
	return thread;
}
