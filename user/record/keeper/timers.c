#include "record/keeper/timers.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/clock.h"

/* In one round, an offset of 4% moves the samples by a whole period: over all of such a loop. */
#define ROUND_SAMPLES 25
#define LEAST_OFFSET 0.03
#define MOST_OFFSET 0.05
/* A change interrupts every CPU. */
#define SHORTEST_ROUND_NS (200 * NS_PER_MS)

int64_t timers_vary(struct timers *timers)
{
	const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	double offset;
	int64_t period_ns;

	if (now_ns < timers->due_ns)
		return timers->due_ns - now_ns;
	timers->is_fast = !timers->is_fast;
	offset = g_random_double_range(LEAST_OFFSET, MOST_OFFSET) * (timers->is_fast ? -1 : 1);
	period_ns = (int64_t)((double)timers->mean_period_ns * (1 + offset));
	for (guint cpu = 0; cpu < timers->fds->len; cpu++) {
		const int fd = g_array_index(timers->fds, int, cpu);

		if (fd >= 0)
			ioctl(fd, PERF_EVENT_IOC_PERIOD, &period_ns);
	}
	/* A change starts the period afresh, so it comes just after a sample. */
	timers->due_ns = now_ns + period_ns / 32 +
			 period_ns * MAX(ROUND_SAMPLES, SHORTEST_ROUND_NS / period_ns);
	return timers->due_ns - now_ns;
}
