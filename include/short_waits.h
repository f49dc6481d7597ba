/*
 * With marks, stretches off the CPU that are too short to list are recorded too, without stacks, so
 * that each is counted in the right range. A token bucket limits their rate.
 */
#pragma once

/* The mean time between two, on all CPUs together: 10,000 a second. */
#define SHORT_WAIT_GAP_NS 100000ULL
/* A burst may use this much time's allowance. */
#define SHORT_WAIT_BURST_NS 2000000000ULL

static inline int short_wait_allowed(__u64 *spent_until_ns, __u64 gap_ns, __u64 now)
{
	if (*spent_until_ns > now + SHORT_WAIT_BURST_NS)
		return 0;
	*spent_until_ns = (*spent_until_ns > now ? *spent_until_ns : now) + gap_ns;
	return 1;
}
