/* The state of one recording, which backends, threads and sources share. */
#pragma once

#include "record/core/backend.h"
#include "record/core/clocks.h"
#include "record/core/config.h"
#include "record/core/cpus.h"
#include "record/core/queue.h"
#include "record/core/threads.h"
#include "record/keeper/keeper.h"
#include "record/stacks/stacks.h"
#include "session/writer.h"

struct recording {
	const struct collect_config *config;
	const struct attach_plan *plan;
	struct session_writer *writer;
	struct keeper *keeper;	       /* NULL if no thread is traced */
	char *limitations;	       /* what a reduced mode cannot record; else NULL */
	const struct backend *backend; /* NULL if no thread is traced */
	struct active_source *sources; /* a list; see source.h */
	struct preload *preload;
	pid_t app_pid; /* 0 without an app */

	/* recording_start sets the rest. */
	void *backend_state;
	struct stacks *stacks;
	struct threads threads;
	struct event_queue *queue;
	struct clocks clocks;
	uint64_t online_cpus[CPU_MASK_WORDS];
	int epoll_fd;
	uint64_t start_ns;	    /* on the kernel's clock, like those below */
	uint64_t closing_ns;	    /* when the last snapshot began; else 0 */
	uint64_t end_ns;	    /* when it was over; else 0 */
	uint64_t awaited_ends_ns;   /* see recording_await_ends() */
	__u64 short_wait_budget_ns; /* for short_waits.h, without BPF */
	int64_t events;
	int64_t losses;
	bool has_announced_uprobes, has_lacked_descriptors;
	pid_t reporter;	       /* a child that is checking or printing a deadlock */
	int verdict;	       /* the file that the check writes to, or 0 */
	int64_t deadlocked_ns; /* the newest wait that was reported */
};

/* Drains, and polls the sources, whenever this descriptor is signalled. Edge-triggered. */
void recording_watch(struct recording *recording, int fd);

/* A source has seen this thread, which a polling backend may have missed. */
void recording_discover(struct recording *recording, pid_t pid, pid_t tid);

void recording_count_loss(struct recording *recording, const char *what, int64_t count,
			  const char *detail);

static inline uint64_t recording_now(const struct recording *recording)
{
	return clocks_kernel_now(&recording->clocks);
}

/* An event's time as the session counts. */
static inline int64_t recording_time(const struct recording *recording, uint64_t kernel_ns)
{
	return clocks_to_epoch(&recording->clocks, kernel_ns);
}

/* The hooks go on sending for a moment after a thread's last totals were taken. */
static inline bool thread_was_recorded_at(const struct thread *thread, uint64_t time_ns)
{
	return !thread->end_ns || time_ns <= thread->end_ns;
}

/* The session's id for an event's stack; 0 if it has none. */
int64_t recording_stack(struct recording *recording, uint64_t key);
