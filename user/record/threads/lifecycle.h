/* Follows processes and threads from start to end, and writes their definitions. */
#pragma once

#include "record/core/recording.h"

/* Lets the mappings of the wrapped app be followed through the exec that starts it. */
void threads_expect_launch(struct recording *recording, pid_t pid);

/* Opens a running process's files and probes them, ahead of following its threads. */
void threads_expect_attach(struct recording *recording, pid_t pid);

/* Finds or adds the thread of an EVENT_THREAD, and takes over its names. */
struct thread *threads_update(struct recording *recording, const struct thread_event *event);

void thread_note_cpus(struct thread *thread, const struct thread_event *event);
void thread_note_cgroups(const struct thread *thread, const struct cgroup_ids *ids);

void thread_end(struct recording *recording, struct thread *thread, uint64_t time_ns,
		bool has_exited, bool is_replaced);

/* `arguments` has a NUL after each. */
void process_note_exec(struct recording *recording, struct process *process, const char *arguments,
		       size_t size, bool is_cut);

void process_read_cmdline(struct recording *recording, struct process *process);

/* Writes those that the current segment lacks, and forgets those that ended some ticks ago. */
void threads_write(struct recording *recording);
