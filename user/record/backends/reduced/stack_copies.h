/* Stacks without BPF: the registers and a copy of the stack, for the userspace unwinder. */
#pragma once

#include "record/core/perf_records.h"
#include "record/core/recording.h"

/* These return the stack's id, or 0. */
int64_t stack_of_sample(struct recording *recording, const struct perf_sample *sample);

/* Of a blocked thread, whose memory is read through /proc. */
int64_t stack_of_blocked(struct recording *recording, pid_t pid, uint64_t sp, uint64_t pc);
