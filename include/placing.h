/*
 * With marks, stretches off the CPU that are too short to list are recorded too, without stacks,
 * so that each falls into the right range. A busy program is allowed only so many.
 */
#pragma once

/* Between two of them, on all CPUs together: 10,000 a second. */
#define PLACING_GAP_NS 100000ULL
/* The allowance of this long can be saved up. */
#define PLACING_BURST_NS 2000000000ULL

static inline int placing_allows(__u64 *spent_until_ns, __u64 gap_ns, __u64 now)
{
	if (*spent_until_ns > now + PLACING_BURST_NS)
		return 0;
	*spent_until_ns = (*spent_until_ns > now ? *spent_until_ns : now) + gap_ns;
	return 1;
}
