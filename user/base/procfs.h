/* Reads the kernel's text files in /proc and /sys. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The file's text for g_free, or NULL if it cannot be read. */
char *procfs_read(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same from a descriptor, which it closes. It stops once past `limit`. `size` may be NULL. */
char *procfs_read_fd(int fd, size_t limit, size_t *size);

/* What follows `label` and its blanks at the start of a line; else NULL. `text` may be NULL. */
const char *procfs_field(const char *text, const char *label);
/* The number there, or -1. */
int64_t procfs_value(const char *text, const char *label);

/* Reads up to `count` numbers between blanks, and zeroes the rest. `text` may be NULL. */
void procfs_numbers(const char *text, int64_t *numbers, size_t count);

/* From the text of a `status` file: the task's number in its own PID namespace. */
pid_t procfs_inner_id(const char *status, pid_t fallback);

/* An array of pid_t: the threads of a process, or with 0 all processes. */
GArray *procfs_list(pid_t pid);

/* A `stat` file. Its times are in clock ticks. */
struct task_stat {
	char name[64];
	char state; /* R, S, D, T, Z... */
	pid_t ppid;
	uint64_t minor_faults, major_faults;
	int64_t cpu_ticks;
	int64_t reaped_cpu_ticks; /* of the children that it has waited for */
	int64_t start_ticks;	  /* since boot */
	unsigned int cpu;
};

/* Of one thread, or with a tid of 0 of the whole process. Returns false if it is gone. */
bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat);

double procfs_tick_seconds(void);
