/* Opens files of traced processes for reading. Each returns a descriptor or a negative errno. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The file that is, or until lately was, mapped there. */
int open_mapped_file(pid_t pid, uint64_t start, uint64_t end, uint64_t inode, const char *path);

/* One of a few files in /proc/PID. */
int open_process_file(pid_t pid, const char *name);

/* A regular file as the process sees it. No link leads out of its root. */
int open_in_process_root(pid_t pid, const char *path);
