/* Kernel types that tell which probe or perf event has fired. See vmlinux.h. */
#pragma once

#include "stack.h"
#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct trace_uprobe {
	char *filename;
};

struct perf_event {
	u64 id;
};

struct bpf_perf_event_data_kern {
	struct perf_event *event;
};

#pragma clang attribute pop
