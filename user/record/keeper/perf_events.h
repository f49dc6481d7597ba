/* Perf events to sample on. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "base/error.h"
#include "record/keeper/plan.h"

/* Reads "NAME[:PERIOD]", with perf's names. */
int sampled_event_parse(const char *text, struct sampled_event *event, struct error *err);

struct sampled_event sampled_timer(uint64_t period_ns);

/* Opens a disabled event for all that runs on the CPU. -ENODEV means that the CPU is offline. */
int perf_open_for_cpu(const struct sampled_event *event, bool with_mappings, int cpu,
		      struct error *err);

/* The registers in a sample of perf_open_for_task. */
#if defined(__x86_64__)
#define SAMPLED_REGISTERS UINT64_C(0xff01ff)
#else
#define SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#endif

struct task_watch {
	pid_t tid;
	int cpu;
	unsigned int event; /* an index in the plan's */
	bool from_exec;
	bool only_holds_buffer;
};

/*
 * Opens an event that follows one thread, and all that it starts, in user mode. It tells of
 * mappings; without BPF, also of switches and of samples with their stacks. A NULL plan only tries
 * the right.
 */
int perf_open_for_task(const struct task_watch *watch, const struct attach_plan *plan);
