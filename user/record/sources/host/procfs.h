/* Reading the kernel's small text files. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* The file's contents, for g_free; NULL if it cannot be read. */
char *procfs_read(const char *format, ...) __attribute__((format(printf, 1, 2)));
char *procfs_read_and_close(int fd);

/* The number after `label` at the start of a line; -1 if there is none or `text` is NULL. */
int64_t procfs_value(const char *text, const char *label);

/* Reads up to `count` numbers between blanks, and zeroes the rest. */
void procfs_numbers(const char *text, int64_t *numbers, size_t count);

double procfs_tick_seconds(void);

struct process_stat {
	char name[64];
	bool has_ended;
	pid_t parent;
	int64_t start_ticks;
	double cpu_seconds;
	double reaped_cpu_seconds; /* of the children that it has waited for */
	int64_t size_bytes, resident_bytes, shared_bytes;
};

/* False if the process is gone. Memory is read only `with_memory`. */
bool procfs_process(pid_t pid, bool with_memory, struct process_stat *stat);
