/* The records of perf that the collector reads, as perf_event_open(2) lays them out. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

struct perf_mapping {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t address, length, file_offset;
	uint32_t device_major, device_minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char path[];
};

struct perf_name {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct perf_lost {
	struct perf_event_header header;
	uint64_t id, count;
};

/* A fork or an exit. */
struct perf_task {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
	uint32_t tid, parent_tid;
};

/* This and the next are of an event of perf_open_for_task. */
struct perf_switch {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct perf_sample {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time_ns;
	uint64_t id;
	uint64_t abi;
	/*
	 * Unless the ABI is none: the registers, the stack's size, its bytes, and how many are
	 * real.
	 */
	uint64_t rest[];
};
