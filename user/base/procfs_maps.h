/* Reads /proc/PID/maps. It is apart from procfs.h so that the keeper does not link it. */
#pragma once

#include <stdint.h>

/* Executable memory, as a line of that file or perf's mapping record gives it. */
struct code_mapping {
	uint64_t start, end, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode;
	const char *path;
};

/* Calls `visit` with each executable mapping. Takes the descriptor, which may be negative. */
void procfs_each_mapping(int fd, void (*visit)(const struct code_mapping *, void *), void *context);
