/* What /proc tells anyone about tasks. */
#pragma once

#include <linux/types.h>

#include "base/procfs.h"
#include "thread_events.h"

struct task_id {
	pid_t pid;
	pid_t tid;
};

/* Some processes and their descendants, as they grow. */
struct process_family;

struct process_family *family_new(const pid_t *pids, unsigned int count);
void family_free(struct process_family *family);

/* Its threads now, as struct task_id, parents' before children's. */
GArray *family_threads(struct process_family *family);

/* A file of /proc/PID/task/TID, for g_free; NULL if it cannot be read. */
static inline char *task_read_file(struct task_id task, const char *name)
{
	return procfs_read("/proc/%d/task/%d/%s", task.pid, task.tid, name);
}

/* Fills all of a thread's identity but start_ns and what only its creator knows. */
bool task_read_identity(struct task_id task, struct thread_identity *identity);

/* Leaves the mask alone if the thread is gone. */
void task_read_affinity(pid_t tid, __u64 mask[CPU_MASK_WORDS]);
