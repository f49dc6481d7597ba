/* Events carry the kernel's monotonic time, and the session counts from the epoch. */
#pragma once

#include <stdint.h>

struct clocks {
	int64_t namespace_offset_ns; /* what our time namespace adds to CLOCK_MONOTONIC */
	int64_t epoch_offset_ns; /* fixed at the start, so a stepped wall clock bends no duration */
};

void clocks_init(struct clocks *clocks);
uint64_t clocks_kernel_now(const struct clocks *clocks);

static inline int64_t clocks_to_epoch(const struct clocks *clocks, uint64_t kernel_ns)
{
	return (int64_t)kernel_ns + clocks->epoch_offset_ns;
}

/* How far the wall clock may be from true time, or -1 if nothing keeps it right. */
int64_t clocks_wall_error_ns(void);
