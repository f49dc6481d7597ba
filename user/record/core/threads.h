/* The traced processes and threads. One that has ended is kept for about a second more. */
#pragma once

#include <glib.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "record/core/ranks.h"
#include "thread_events.h"

struct process {
	int64_t id;
	pid_t pid;
	pid_t ppid;
	uint32_t kernel_pid; /* as the first PID namespace has it */
	uint64_t start_key;  /* 0 for the wrapped app until its exec */
	char name[THREAD_NAME_BYTES];
	char *cmdline;
	const char *cgroup; /* interned; NULL if it is not known */
	struct cgroup_ids cgroup_ids;
	bool has_moved; /* those ids are newer than that path */
	struct rank rank;
	unsigned int live_threads;
	bool is_debugged;		/* it has had a tracer, and so gets no more uprobes */
	unsigned int debugger_warnings; /* a bit for each kind that was given */
	GHashTable *threads;		/* by the tid that the thread itself sees */
	GHashTable *joinable;		/* the word that a join waits on, to the thread's id */
	GHashTable *shared_words;	/* to the segment that has their record */
	uint32_t written_in;		/* the segment that has its record; 0 once that is stale */
};

/* How much of the kernel side's running totals is in the session already. */
struct ledger {
	uint64_t interval_ns; /* the start of the last interval; 0 before the first */
	uint64_t until_ns;
	uint64_t phase_ns[THREAD_PHASES];
	uint64_t clamped_ns; /* the most that phase_ns has differed from the reported totals */
	uint64_t switches, preemptions, migrations, minor_faults, major_faults;
	struct wait_slot slots[WAIT_SLOTS];
	struct wait_sum spilled[WAIT_KINDS];
	GHashTable *unwritten_waits; /* a set of struct wait_slot; may be NULL */
};

struct thread {
	uint32_t id; /* its serial number in events, and its id in the session */
	struct process *process;
	pid_t tid;
	pid_t inner_tid;
	uint32_t creator_id;
	uint64_t join_address;
	char name[THREAD_NAME_BYTES];
	char *given_name; /* by NVTX; used in place of the kernel's */
	uint64_t start_ns;
	uint64_t end_ns; /* 0 while it lives and the recording goes on */
	bool has_exited;
	uint64_t used_cpus[CPU_MASK_WORDS];
	uint64_t allowed_cpus[CPU_MASK_WORDS];
	struct ledger ledger;

	char *object;		   /* what its next wait or call is about */
	uint64_t off_cpu_until_ns; /* the end of its last recorded stretch off the CPU */
	uint64_t open_wait_ns;	   /* the start of the long wait that it is in, or 0 */
	uint32_t awaited_id;	   /* the thread that this wait is for, or 0 */
	uint32_t polled_id;	   /* the owner that its last timed wait was for, as for the GIL */
	uint64_t polled_ns;	   /* when that wait ended */
	uint64_t deadlocked_ns;	   /* the wait that was last reported as part of a deadlock */
	uint32_t written_in;
	unsigned int missed_snapshots;
	unsigned int ticks_since_end;
};

struct threads {
	GHashTable *by_id;
	GHashTable *processes; /* by pid: the latest to have it */
	int64_t last_process_id;
	unsigned int live;
	uint64_t clamped_ns; /* summed over all ledgers */
};

void threads_init(struct threads *threads);
void threads_clear(struct threads *threads);

/* It takes the place of any process with that pid. */
struct process *threads_add_process(struct threads *threads, pid_t pid);
struct thread *threads_add(struct threads *threads, struct process *process, uint32_t id,
			   pid_t inner_tid);

/* These return NULL for one that is not traced. */
struct thread *thread_by_id(const struct threads *threads, uint32_t id);
struct process *process_by_pid(const struct threads *threads, pid_t pid);
struct thread *thread_by_inner_tid(const struct process *process, pid_t inner_tid);

void thread_give_name(struct thread *thread, const char *name);
