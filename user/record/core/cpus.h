/* Sets of CPUs, as masks of CPU_MASK_WORDS words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "thread_events.h"

static inline bool has_cpu(const uint64_t *mask, size_t cpu)
{
	return mask[cpu / 64] >> (cpu % 64) & 1;
}

void read_online_cpus(uint64_t mask[CPU_MASK_WORDS]);

/* Such as "0-3,8", for g_free; NULL for an empty mask. */
char *cpu_list_text(const uint64_t mask[CPU_MASK_WORDS]);
