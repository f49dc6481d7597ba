/* Waits without BPF. Perf tells when they begin and end, and /proc what the long ones are. */
#pragma once

#include "record/backends/reduced/trackers.h"

void perf_wait_begin(struct thread_tracker *tracker, uint64_t time_ns);

/* Reads the wait's call and stack from /proc, once in each segment, if the wait is old enough. */
void perf_wait_examine(struct recording *recording, struct thread_tracker *tracker, uint64_t now,
		       uint64_t min_age_ns);

/* Totals the stretch off the CPU that ends now, and lists it if it is long. */
void perf_off_cpu_end(struct recording *recording, struct thread_tracker *tracker, uint32_t cpu,
		      uint64_t time_ns);
