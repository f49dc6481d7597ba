#include "record/core/clocks.h"

#include <sys/timex.h>

#include "base/clock.h"
#include "base/procfs.h"

static int64_t read_namespace_offset(void)
{
	g_autofree char *text = procfs_read("/proc/self/timens_offsets");
	int64_t seconds_and_ns[2];

	procfs_numbers(procfs_field(text, "monotonic"), seconds_and_ns, 2);
	return seconds_and_ns[0] * NS_PER_S + seconds_and_ns[1];
}

uint64_t clocks_kernel_now(const struct clocks *clocks)
{
	return (uint64_t)(clock_ns(CLOCK_MONOTONIC) - clocks->namespace_offset_ns);
}

void clocks_init(struct clocks *clocks)
{
	int64_t narrowest = INT64_MAX;

	clocks->namespace_offset_ns = read_namespace_offset();
	/* Take the quickest of a few readings, in case one is interrupted. */
	for (int attempt = 0; attempt < 5; attempt++) {
		int64_t before = (int64_t)clocks_kernel_now(clocks);
		int64_t wall = clock_ns(CLOCK_REALTIME);
		int64_t width = (int64_t)clocks_kernel_now(clocks) - before;

		if (width < narrowest) {
			narrowest = width;
			clocks->epoch_offset_ns = wall - before - width / 2;
		}
	}
}

int64_t clocks_wall_error_ns(void)
{
	struct timex state = { 0 };

	if (adjtimex(&state) < 0 || (state.status & STA_UNSYNC))
		return -1;
	return state.maxerror * NS_PER_US;
}
