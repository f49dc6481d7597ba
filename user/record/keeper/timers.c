#include "record/keeper/timers.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/clock.h"

/* Keeps the period within 5% of its mean. */
#define FEWEST_SAMPLES 25
/* A change interrupts every CPU. */
#define SHORTEST_ROUND_NS (200 * NS_PER_MS)

struct timer_round timers_next_round(struct timers *timers)
{
	const int64_t mean_ns = timers->mean_period_ns;
	const int64_t samples = MAX(FEWEST_SAMPLES, SHORTEST_ROUND_NS / mean_ns);
	/* Less would miss a part of such a loop. More would overcount what ran in a fast round. */
	const double shift_ns = g_random_double_range(0.75, 1.25) * (double)mean_ns;
	const int64_t offset_ns = MAX(1, (int64_t)(shift_ns / (double)samples));

	timers->is_fast = !timers->is_fast;
	return (struct timer_round){ mean_ns + (timers->is_fast ? -offset_ns : offset_ns),
				     samples };
}

int64_t timers_vary(struct timers *timers)
{
	const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
	struct timer_round round;

	if (now_ns < timers->due_ns)
		return timers->due_ns - now_ns;
	round = timers_next_round(timers);
	for (guint cpu = 0; cpu < timers->fds->len; cpu++) {
		const int fd = g_array_index(timers->fds, int, cpu);

		if (fd >= 0)
			ioctl(fd, PERF_EVENT_IOC_PERIOD, &round.period_ns);
	}
	/* A change starts the period afresh, so it comes just after a sample. */
	timers->due_ns = now_ns + round.period_ns * round.samples + round.period_ns / 32;
	return timers->due_ns - now_ns;
}
