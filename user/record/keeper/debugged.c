#include "record/keeper/debugged.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "probe_events.h"

/* Thousands of probes go at once, and share a list. */
#define LIST_LIFE_NS (5 * NS_PER_MS)

bool has_debugger(pid_t pid)
{
	g_autofree char *status = procfs_read("/proc/%d/status", pid);
	const int64_t tracer = procfs_value(status, "TracerPid:");
	g_autofree char *name = tracer > 0 ? procfs_read("/proc/%" PRId64 "/comm", tracer) : NULL;

	return tracer > 0 && g_strcmp0(name, HOLDER_NAME "\n") != 0;
}

static void refresh(struct debugged_list *list)
{
	if (list->pids && clock_ns(CLOCK_MONOTONIC) - list->listed_ns < LIST_LIFE_NS)
		return;
	g_clear_pointer(&list->pids, g_array_unref);
	list->pids = procfs_list(0);
	for (guint i = list->pids->len; i-- > 0;) {
		if (!has_debugger(g_array_index(list->pids, pid_t, i)))
			g_array_remove_index_fast(list->pids, i);
	}
	list->listed_ns = clock_ns(CLOCK_MONOTONIC);
}

/* The device is not compared, since stat and maps disagree on it under overlays and btrfs. */
static bool maps_file(pid_t pid, uint64_t inode)
{
	g_autofree char *maps = procfs_read("/proc/%d/maps", pid);
	g_autofree char *column = g_strdup_printf(" %" PRIu64 " ", inode);

	return maps && strstr(maps, column);
}

pid_t debugged_with_probe(struct debugged_list *list, pid_t pid, uint64_t inode)
{
	if (pid > 0)
		return has_debugger(pid) ? pid : 0;
	refresh(list);
	for (guint i = 0; i < list->pids->len; i++) {
		if (maps_file(g_array_index(list->pids, pid_t, i), inode))
			return g_array_index(list->pids, pid_t, i);
	}
	return 0;
}
