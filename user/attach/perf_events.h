/* Perf events to sample on. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>

#include "attach/plan.h"
#include "base/error.h"

/* Reads "NAME[:PERIOD]", with perf's names. */
int sampled_event_parse(const char *text, struct sampled_event *event, struct error *err);

struct sampled_event sampled_timer(uint64_t period_ns);

/* Makes the event also tell of each exec and each mapping of code, on the monotonic clock. */
void perf_ask_for_mappings(struct perf_event_attr *attr);

int perf_open(const struct perf_event_attr *attr, pid_t pid, int cpu);

/* Opens a disabled event for all that runs on the CPU. -ENODEV means that the CPU is offline. */
int perf_open_for_cpu(const struct sampled_event *event, bool with_mappings, int cpu,
		      struct error *err);
