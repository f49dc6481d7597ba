#include "record/core/clocks.h"

#include <glib.h>
#include <string.h>
#include <sys/timex.h>

#include "base/clock.h"

int64_t clocks_namespace_offset(int pid)
{
	g_autofree char *path = pid ? g_strdup_printf("/proc/%d/timens_offsets", pid)
				    : g_strdup("/proc/self/timens_offsets");
	g_autofree char *text = NULL;
	char *rest;
	int64_t seconds;

	if (!g_file_get_contents(path, &text, NULL, NULL) || !g_str_has_prefix(text, "monotonic"))
		return 0;
	seconds = g_ascii_strtoll(text + strlen("monotonic"), &rest, 10);
	return seconds * NS_PER_S + g_ascii_strtoll(rest, NULL, 10);
}

uint64_t clocks_kernel_now(const struct clocks *clocks)
{
	return (uint64_t)(clock_ns(CLOCK_MONOTONIC) - clocks->namespace_offset_ns);
}

void clocks_init(struct clocks *clocks)
{
	int64_t narrowest = INT64_MAX;

	clocks->namespace_offset_ns = clocks_namespace_offset(0);
	/* The best of a few, in case one is interrupted. */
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
