#include "record/sources/host/procfs.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

/* The numbers of /proc/PID/stat that follow the state. */
enum {
	STAT_PARENT = 0,
	STAT_USER = 10,
	STAT_SYSTEM,
	STAT_REAPED_USER,
	STAT_REAPED_SYSTEM,
	STAT_START = 18,
	STAT_COUNT
};

char *procfs_read_and_close(int fd)
{
	char block[4096];
	GString *text;
	ssize_t size;

	if (fd < 0)
		return NULL;
	text = g_string_new(NULL);
	while ((size = read(fd, block, sizeof(block))) > 0)
		g_string_append_len(text, block, size);
	close(fd);
	return g_string_free(text, size < 0);
}

char *procfs_read(const char *format, ...)
{
	g_autofree char *path = NULL;
	va_list args;

	va_start(args, format);
	path = g_strdup_vprintf(format, args);
	va_end(args);
	return procfs_read_and_close(open(path, O_RDONLY | O_CLOEXEC));
}

int64_t procfs_value(const char *text, const char *label)
{
	for (const char *at = text; at && (at = strstr(at, label)); at++)
		if (at == text || at[-1] == '\n')
			return strtoll(at + strlen(label), NULL, 10);
	return -1;
}

void procfs_numbers(const char *text, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = strtoll(text, (char **)&text, 10);
}

double procfs_tick_seconds(void)
{
	return 1.0 / (double)sysconf(_SC_CLK_TCK);
}

static void read_memory(pid_t pid, struct process_stat *stat)
{
	g_autofree char *text = procfs_read("/proc/%d/statm", pid);
	int64_t pages[3];

	procfs_numbers(text ?: "", pages, G_N_ELEMENTS(pages));
	stat->size_bytes = pages[0] * getpagesize();
	stat->resident_bytes = pages[1] * getpagesize();
	stat->shared_bytes = pages[2] * getpagesize();
}

bool procfs_process(pid_t pid, bool with_memory, struct process_stat *stat)
{
	g_autofree char *text = procfs_read("/proc/%d/stat", pid);
	/* The name may hold anything, a parenthesis too. */
	const char *name = text ? strchr(text, '(') : NULL;
	const char *name_end = name ? strrchr(name, ')') : NULL;
	int64_t numbers[STAT_COUNT];
	struct timespec used;
	clockid_t clock;

	if (!name_end || strlen(name_end) < strlen(") S "))
		return false;
	procfs_numbers(name_end + strlen(") S "), numbers, STAT_COUNT);
	*stat = (struct process_stat){
		.has_ended = name_end[2] == 'Z',
		.parent = (pid_t)numbers[STAT_PARENT],
		.start_ticks = numbers[STAT_START],
		.cpu_seconds =
			(double)(numbers[STAT_USER] + numbers[STAT_SYSTEM]) * procfs_tick_seconds(),
		.reaped_cpu_seconds =
			(double)(numbers[STAT_REAPED_USER] + numbers[STAT_REAPED_SYSTEM]) *
			procfs_tick_seconds(),
	};
	g_strlcpy(stat->name, name + 1, MIN(sizeof(stat->name), (size_t)(name_end - name)));
	/* Ticks are too coarse for readings 20 ms apart. */
	if (clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0)
		stat->cpu_seconds = (double)used.tv_sec + (double)used.tv_nsec / NS_PER_S;
	if (with_memory)
		read_memory(pid, stat);
	return true;
}
