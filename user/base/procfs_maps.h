/* Reads /proc/PID/maps. It is apart from procfs.h so that the keeper does not link it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Memory, as a line of that file or perf's mapping record gives it. */
struct code_mapping {
	uint64_t start, end, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode;
	const char *path;
};

typedef void mapping_visitor(const struct code_mapping *mapping, bool is_code, void *context);

/* Calls `visit` with each mapping, in order. Takes the descriptor, which may be negative. */
void procfs_each_mapping(int fd, mapping_visitor *visit, void *context);
