#include "base/procfs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The numbers of a `stat` file that follow the state. */
enum {
	STAT_PPID = 0,
	STAT_MINOR_FAULTS = 6,
	STAT_MAJOR_FAULTS = 8,
	STAT_USER = 10,
	STAT_SYSTEM,
	STAT_REAPED_USER,
	STAT_REAPED_SYSTEM,
	STAT_START = 18,
	STAT_CPU = 35,
	STAT_COUNT
};

char *procfs_read_fd(int fd, size_t limit, size_t *size)
{
	GString *text = g_string_new(NULL);
	ssize_t got = fd;
	char block[4096];

	while (fd >= 0 && text->len <= limit && (got = read(fd, block, sizeof(block))) > 0)
		g_string_append_len(text, block, got);
	if (fd >= 0)
		close(fd);
	if (size)
		*size = got < 0 ? 0 : text->len;
	return g_string_free(text, got < 0);
}

char *procfs_read(const char *format, ...)
{
	g_autofree char *path = NULL;
	va_list args;

	va_start(args, format);
	path = g_strdup_vprintf(format, args);
	va_end(args);
	return procfs_read_fd(open(path, O_RDONLY | O_CLOEXEC), SIZE_MAX, NULL);
}

const char *procfs_field(const char *text, const char *label)
{
	for (const char *at = text; at && (at = strstr(at, label)); at++) {
		if (at == text || at[-1] == '\n')
			return at + strlen(label) + strspn(at + strlen(label), " \t");
	}
	return NULL;
}

int64_t procfs_value(const char *text, const char *label)
{
	const char *field = procfs_field(text, label);

	return field ? strtoll(field, NULL, 10) : -1;
}

void procfs_numbers(const char *text, int64_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		numbers[i] = text ? strtoll(text, (char **)&text, 10) : 0;
}

pid_t procfs_inner_id(const char *status, pid_t fallback)
{
	const char *ids = procfs_field(status, "NSpid:");

	/* There is one for each namespace, the innermost last. */
	while (ids && *ids && *ids != '\n') {
		fallback = (pid_t)strtol(ids, NULL, 10);
		ids += 1 + strcspn(ids + 1, "\t\n");
	}
	return fallback;
}

GArray *procfs_list(pid_t pid)
{
	GArray *ids = g_array_new(FALSE, FALSE, sizeof(pid_t));
	g_autofree char *path = pid ? g_strdup_printf("/proc/%d/task", pid) : g_strdup("/proc");
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	while (directory && (name = g_dir_read_name(directory))) {
		pid_t id = (pid_t)strtol(name, NULL, 10);

		if (id > 0)
			g_array_append_val(ids, id);
	}
	return ids;
}

bool procfs_stat(pid_t pid, pid_t tid, struct task_stat *stat)
{
	g_autofree char *text = tid ? procfs_read("/proc/%d/task/%d/stat", pid, tid)
				    : procfs_read("/proc/%d/stat", pid);
	/* The name may hold anything, a parenthesis too. */
	const char *name = text ? strchr(text, '(') : NULL;
	const char *name_end = name ? strrchr(name, ')') : NULL;
	int64_t numbers[STAT_COUNT];

	if (!name_end || strlen(name_end) < strlen(") S "))
		return false;
	procfs_numbers(name_end + strlen(") S "), numbers, STAT_COUNT);
	*stat = (struct task_stat){
		.state = name_end[2],
		.ppid = (pid_t)numbers[STAT_PPID],
		.minor_faults = (uint64_t)numbers[STAT_MINOR_FAULTS],
		.major_faults = (uint64_t)numbers[STAT_MAJOR_FAULTS],
		.cpu_ticks = numbers[STAT_USER] + numbers[STAT_SYSTEM],
		.reaped_cpu_ticks = numbers[STAT_REAPED_USER] + numbers[STAT_REAPED_SYSTEM],
		.start_ticks = numbers[STAT_START],
		.cpu = (unsigned int)numbers[STAT_CPU],
	};
	g_strlcpy(stat->name, name + 1, MIN(sizeof(stat->name), (size_t)(name_end - name)));
	return true;
}

double procfs_tick_seconds(void)
{
	return 1.0 / (double)sysconf(_SC_CLK_TCK);
}
