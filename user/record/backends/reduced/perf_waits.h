/* Waits without BPF. Perf tells when they begin and end, and /proc what the long ones are. */
#pragma once

#include "record/backends/reduced/models.h"

void perf_wait_begin(struct thread_model *model, uint64_t time_ns);

/* Looks into the thread's wait, if it is old enough and has not been looked into. */
void perf_wait_examine(struct recording *recording, struct thread_model *model, uint64_t now,
		       uint64_t min_age_ns);

/* Totals the stretch off the CPU that ends now, and lists it if it is long. */
void perf_off_cpu_end(struct recording *recording, struct thread_model *model, uint32_t cpu,
		      uint64_t time_ns);
