#include "record/sources/host/machine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/procfs.h"

#define PERCENT 100

/* The columns of /proc/stat. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	MODES
};

static void add_share(struct series_set *set, const char *name, const char *instance,
		      double seconds)
{
	series_rate(set, (struct series_key){ name, 0, instance }, seconds * PERCENT, PERCENT);
}

static void add_modes(struct series_set *set, const char *line, int cpus)
{
	static const char *const names[MODES] = {
		[USER] = "cpu.user_pct",   [SYSTEM] = "cpu.system_pct",
		[IDLE] = "cpu.idle_pct",   [IOWAIT] = "cpu.iowait_pct",
		[IRQ] = "cpu.irq_pct",	   [SOFTIRQ] = "cpu.softirq_pct",
		[STEAL] = "cpu.steal_pct",
	};
	/* The count is part of the key, so a CPU that comes or goes starts new series. */
	g_autofree char *instance = g_strdup_printf("%d CPUs", cpus);
	int64_t ticks[MODES];

	procfs_numbers(line + strlen("cpu"), ticks, MODES);
	ticks[USER] += ticks[NICE];
	for (int mode = 0; mode < MODES; mode++)
		if (names[mode])
			add_share(set, names[mode], instance,
				  (double)ticks[mode] * procfs_tick_seconds() / cpus);
}

static void add_cpu(struct series_set *set, const char *line)
{
	g_autofree char *cpu = g_strndup(line + strlen("cpu"), strcspn(line, " ") - strlen("cpu"));
	int64_t ticks[MODES], busy;

	procfs_numbers(line + strcspn(line, " "), ticks, MODES);
	busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
	add_share(set, "cpu.busy_pct", cpu, (double)busy * procfs_tick_seconds());
}

void machine_read_cpus(struct series_set *set)
{
	g_autofree char *text = procfs_read("/proc/stat");
	int cpus = 0;

	for (const char *at = text; at && (at = strstr(at, "\ncpu")); cpus++)
		add_cpu(set, ++at);
	if (cpus)
		add_modes(set, text, cpus);
}

struct machine_load machine_load_read(void)
{
	g_autofree char *text = procfs_read("/proc/stat");
	struct machine_load load = { 0 };
	int64_t ticks[MODES];

	procfs_numbers(procfs_field(text, "cpu "), ticks, MODES);
	load.idle = ticks[IDLE] + ticks[IOWAIT];
	for (int mode = 0; mode < MODES; mode++)
		load.all += ticks[mode];
	return load;
}

void machine_load_record(const struct machine_load *before, struct session_writer *writer)
{
	struct machine_load now = machine_load_read();
	int64_t all = now.all - before->all;

	if (before->all && all > 0)
		session_set(writer, "machine_busy_pct", "%lld",
			    (long long)(100 - 100 * (now.idle - before->idle) / all));
}

void machine_read_memory(struct series_set *set)
{
	static const struct {
		const char *label, *name;
		int64_t unit;
	} lines[] = {
		{ "MemTotal:", "memory.total_bytes", 1024 },
		{ "MemFree:", "memory.free_bytes", 1024 },
		{ "MemAvailable:", "memory.available_bytes", 1024 },
		{ "Buffers:", "memory.buffers_bytes", 1024 },
		{ "Cached:", "memory.cached_bytes", 1024 },
		{ "Shmem:", "memory.shared_bytes", 1024 },
		{ "CommitLimit:", "memory.commit_limit_bytes", 1024 },
		{ "Committed_AS:", "memory.committed_bytes", 1024 },
		{ "HugePages_Total:", "memory.huge_pages", 1 },
		{ "HugePages_Free:", "memory.free_huge_pages", 1 },
	};
	g_autofree char *text = procfs_read("/proc/meminfo");

	for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
		int64_t value = procfs_value(text, lines[i].label);

		if (value >= 0)
			series_level(set, (struct series_key){ .name = lines[i].name },
				     value * lines[i].unit);
	}
}

void machine_read_disks(struct series_set *set)
{
	enum {
		BUSY_MS = 9
	};
	g_autofree char *text = procfs_read("/proc/diskstats");
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		int64_t numbers[BUSY_MS + 1];
		char name[64];
		int length;

		if (sscanf(*line, "%*s %*s %63s%n", name, &length) != 1)
			continue;
		procfs_numbers(*line + length, numbers, G_N_ELEMENTS(numbers));
		add_share(set, "disk.busy_pct", name, (double)numbers[BUSY_MS] / 1000);
	}
}

void machine_read_network(struct series_set *set, pid_t pid)
{
	enum {
		RECEIVED = 0,
		SENT = 8
	};
	g_autofree char *text = procfs_read("/proc/%d/net/dev", pid);
	g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", 0);

	for (char **line = lines; *line; line++) {
		struct series_key key = { .name = "network.received_bytes_per_s" };
		char *colon = strrchr(*line, ':');
		int64_t numbers[SENT + 1];

		if (!colon)
			continue;
		procfs_numbers(colon + 1, numbers, G_N_ELEMENTS(numbers));
		if (!numbers[RECEIVED] && !numbers[SENT] && !strstr(*line, " lo:"))
			continue;
		*colon = '\0';
		key.instance = g_strstrip(*line);
		series_rate(set, key, (double)numbers[RECEIVED], INT64_MAX);
		key.name = "network.sent_bytes_per_s";
		series_rate(set, key, (double)numbers[SENT], INT64_MAX);
	}
}

void machine_record_network_speed(struct session_writer *writer)
{
	g_autoptr(GDir) cards = g_dir_open("/sys/class/net", 0, NULL);
	long long megabits = 0;
	const char *card;

	/* Count only physical cards: bridges and the like report an invented speed. */
	while (cards && (card = g_dir_read_name(cards))) {
		g_autofree char *text =
			procfs_read("/sys/class/net/%s/device/net/%s/speed", card, card);
		long long speed = text ? strtoll(text, NULL, 10) : 0;

		megabits += MAX(speed, 0);
	}
	if (megabits)
		session_set(writer, "network_bytes_per_s", "%lld", megabits * (1000000 / 8));
}
