#include "record/sources/host/processes.h"

#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/procfs.h"

#define PERCENT 100

/* A process hides its traffic for a moment before its first exec. */
#define REFUSALS_THAT_COUNT 5

/* Running totals. Each includes the children that the process has reaped. */
enum usage {
	USED_CPU,
	USED_READS,
	USED_WRITES,
	USAGES
};

struct member {
	pid_t pid, parent;
	int64_t process_id;
	int64_t start_ticks; /* 0 until it is read */
	bool was_found, has_traffic;
	int refusals;
	double used[USAGES];
};

struct target {
	unsigned int topics;
	struct keeper *keeper; /* may be NULL */
	int64_t cpus;
	GArray *members;
	/*
	 * Added to the members' sum: the totals of those that ended, less those from before the
	 * attach.
	 */
	double offset[USAGES];
	int64_t unreadable;
};

struct memory_use {
	int64_t size_bytes, resident_bytes, shared_bytes;
};

static struct memory_use read_memory(pid_t pid)
{
	g_autofree char *text = procfs_read("/proc/%d/statm", pid);
	const int64_t page = getpagesize();
	int64_t pages[3];

	procfs_numbers(text, pages, G_N_ELEMENTS(pages));
	return (struct memory_use){ pages[0] * page, pages[1] * page, pages[2] * page };
}

/* From its clock if possible: the ticks of `stat` are too coarse for readings 20 ms apart. */
static double cpu_seconds(pid_t pid, const struct task_stat *stat)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		return (double)stat->cpu_ticks * procfs_tick_seconds();
	return (double)used.tv_sec + (double)used.tv_nsec / NS_PER_S;
}

struct target *target_new(unsigned int topics, struct keeper *keeper)
{
	struct target *target = g_new0(struct target, 1);

	target->topics = topics;
	target->keeper = keeper;
	target->cpus = get_nprocs();
	target->members = g_array_new(false, false, sizeof(struct member));
	return target;
}

void target_free(struct target *target)
{
	g_array_unref(target->members);
	g_free(target);
}

static struct member *member_at(const struct target *target, guint index)
{
	return &g_array_index(target->members, struct member, index);
}

static bool has_member(const struct target *target, pid_t pid)
{
	for (guint i = 0; i < target->members->len; i++)
		if (member_at(target, i)->pid == pid)
			return true;
	return false;
}

void target_add(struct target *target, pid_t pid, int64_t process_id, bool was_found)
{
	struct member member = { .pid = pid, .process_id = process_id, .was_found = was_found };

	if (pid > 0 && !has_member(target, pid))
		g_array_append_val(target->members, member);
}

pid_t target_first_pid(const struct target *target)
{
	return target->members->len ? member_at(target, 0)->pid : 0;
}

int64_t target_count_unreadable(const struct target *target)
{
	return target->unreadable;
}

static void read_traffic(struct target *target, struct member *member)
{
	g_autofree char *text = procfs_read("/proc/%d/io", member->pid);

	if (!text && target->keeper)
		text = procfs_read_fd(keeper_open_proc(target->keeper, member->pid, "io"), SIZE_MAX,
				      NULL);
	if (!text) {
		target->unreadable +=
			!member->has_traffic && ++member->refusals == REFUSALS_THAT_COUNT;
		return;
	}
	member->used[USED_READS] = (double)procfs_value(text, "read_bytes:");
	member->used[USED_WRITES] = (double)procfs_value(text, "write_bytes:");
	if (member->was_found && !member->has_traffic) {
		target->offset[USED_READS] -= member->used[USED_READS];
		target->offset[USED_WRITES] -= member->used[USED_WRITES];
	}
	member->has_traffic = true;
}

/* False if it is gone. */
static bool read_member(struct target *target, struct member *member, struct series_set *each,
			int64_t *resident_bytes)
{
	struct series_key key = { .name = "process.cpu_pct", .process_id = member->process_id };
	struct task_stat stat;
	double seconds;

	if (!procfs_stat(member->pid, 0, &stat) ||
	    (member->start_ticks && member->start_ticks != stat.start_ticks))
		return false;
	seconds = cpu_seconds(member->pid, &stat);
	member->used[USED_CPU] = seconds + (double)stat.reaped_cpu_ticks * procfs_tick_seconds();
	if (member->was_found && !member->start_ticks)
		target->offset[USED_CPU] -= member->used[USED_CPU];
	member->start_ticks = stat.start_ticks;
	member->parent = stat.ppid;

	if (target->topics & HOST_CPU)
		series_rate(each, key, seconds * PERCENT, INT64_MAX);
	key.name = "process.resident_bytes";
	if (target->topics & HOST_MEMORY) {
		const struct memory_use memory = read_memory(member->pid);

		*resident_bytes += memory.resident_bytes;
		series_level(each, key, memory.resident_bytes);
	}
	if (target->topics & HOST_DISK && stat.state != 'Z')
		read_traffic(target, member);
	return true;
}

/* A parent takes over the totals of a child that it reaps, even one too brief to be seen. */
static void retire(struct target *target, guint index)
{
	const struct member *member = member_at(target, index);

	if (!has_member(target, member->parent))
		for (int usage = 0; usage < USAGES; usage++)
			target->offset[usage] += member->used[usage];
	g_array_remove_index(target->members, index);
}

static void add_rate(const struct target *target, struct series_set *totals, const char *name,
		     enum usage usage, double scale)
{
	double total = target->offset[usage];

	for (guint i = 0; i < target->members->len; i++)
		total += member_at(target, i)->used[usage];
	series_rate(totals, (struct series_key){ .name = name }, total * scale,
		    usage == USED_CPU ? target->cpus * PERCENT : INT64_MAX);
}

void target_read(struct target *target, struct series_set *totals, struct series_set *each)
{
	int64_t resident_bytes = 0;

	/* Parents first: a child that is reaped meanwhile then counts late, and never twice. */
	for (guint i = 0; i < target->members->len;) {
		if (read_member(target, member_at(target, i), each, &resident_bytes))
			i++;
		else
			retire(target, i);
	}
	if (!target->members->len)
		return;
	if (target->topics & HOST_CPU)
		add_rate(target, totals, "target.cpu_pct", USED_CPU, PERCENT);
	if (target->topics & HOST_MEMORY)
		series_level(totals, (struct series_key){ .name = "target.resident_bytes" },
			     resident_bytes);
	if (target->topics & HOST_DISK) {
		add_rate(target, totals, "target.read_bytes_per_s", USED_READS, 1);
		add_rate(target, totals, "target.write_bytes_per_s", USED_WRITES, 1);
	}
}

static void add_machine_process(struct series_set *set, pid_t pid, const struct task_stat *stat,
				unsigned int topics)
{
	g_autofree char *instance = g_strdup_printf("%d %s", pid, stat->name);
	struct series_key key = { .name = "machine_process.cpu_pct", .instance = instance };
	struct memory_use memory;

	if (topics & HOST_CPU)
		series_rate(set, key, cpu_seconds(pid, stat) * PERCENT, INT64_MAX);
	if (!(topics & HOST_MEMORY))
		return;
	memory = read_memory(pid);
	key.name = "machine_process.size_bytes";
	series_level(set, key, memory.size_bytes);
	key.name = "machine_process.resident_bytes";
	series_level(set, key, memory.resident_bytes);
	key.name = "machine_process.shared_bytes";
	series_level(set, key, memory.shared_bytes);
}

void machine_read_processes(struct series_set *set, unsigned int topics)
{
	g_autoptr(GArray) pids = procfs_list(0);

	for (guint i = 0; i < pids->len; i++) {
		pid_t pid = g_array_index(pids, pid_t, i);
		struct task_stat stat;

		if (procfs_stat(pid, 0, &stat))
			add_machine_process(set, pid, &stat, topics);
	}
}
