#include "base/free_memory.h"

#include <string.h>
#include <sys/resource.h>

#include "base/procfs.h"

/* A limit holds for all below it. In a container, only the top of the path may be there. */
static int64_t limit_along(const char *mount, char *path, const char *file)
{
	int64_t least = INT64_MAX;

	for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
		g_autofree char *text = NULL;
		int64_t limit;

		*end = '\0';
		text = procfs_read("%s%s/%s", mount, path, file);
		procfs_numbers(text, &limit, 1);
		if (limit > 0)
			least = MIN(least, limit);
	}
	return least;
}

/* A line of /proc/self/cgroup is "ID:CONTROLLERS:PATH". Version 2 lists no controllers. */
static int64_t cgroup_limit(void)
{
	g_autofree char *text = procfs_read("/proc/self/cgroup");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
	int64_t least = INT64_MAX;

	for (char **line = lines; *line; line++) {
		g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
		int64_t limit = INT64_MAX;

		if (g_strv_length(fields) == 3 && !*fields[1])
			limit = limit_along("/sys/fs/cgroup", fields[2], "memory.max");
		else if (g_strv_length(fields) == 3 && g_str_equal(fields[1], "memory"))
			limit = limit_along("/sys/fs/cgroup/memory", fields[2],
					    "memory.limit_in_bytes");
		least = MIN(least, limit);
	}
	return least;
}

int64_t free_memory(void)
{
	g_autofree char *machine = procfs_read("/proc/meminfo");
	const int64_t available_kb = procfs_value(machine, "MemAvailable:");
	int64_t bytes = cgroup_limit();
	struct rlimit addresses;

	if (available_kb >= 0)
		bytes = MIN(bytes, (available_kb + procfs_value(machine, "SwapFree:")) * 1024);
	if (getrlimit(RLIMIT_AS, &addresses) == 0)
		bytes = (int64_t)MIN((uint64_t)bytes, addresses.rlim_cur);
	return bytes;
}
