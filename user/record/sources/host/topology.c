#include "record/sources/host/topology.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/procfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"
#define CGROUP_ROOT "/sys/fs/cgroup"

static long node_of(int cpu)
{
	g_autofree char *path = g_strdup_printf(CPU_FOLDER, cpu);
	g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
	const char *name;

	while (folder && (name = g_dir_read_name(folder)))
		if (g_str_has_prefix(name, "node"))
			return strtol(name + strlen("node"), NULL, 10);
	return 0;
}

/* A core is known by the lowest of its CPUs. */
static long core_of(int cpu)
{
	g_autofree char *siblings = procfs_read(CPU_FOLDER "/topology/thread_siblings_list", cpu);

	return siblings ? strtol(siblings, NULL, 10) : cpu;
}

static void record_by_cpu(struct session_writer *writer, const char *key, long (*value_of)(int cpu))
{
	g_autoptr(GString) list = g_string_new(NULL);
	const int cpus = get_nprocs_conf();

	for (int cpu = 0; cpu < cpus; cpu++)
		g_string_append_printf(list, "%s%ld", cpu ? "," : "", value_of(cpu));
	session_set(writer, key, "[%s]", list->str);
}

void topology_record(struct session_writer *writer)
{
	record_by_cpu(writer, "cpu_nodes", node_of);
	record_by_cpu(writer, "cpu_cores", core_of);
	session_set(writer, "page_bytes", "%d", getpagesize());
	session_set(writer, "memory_bytes", "%ld", get_phys_pages() * getpagesize());
}

static int64_t throttled_us(const char *cgroup)
{
	g_autofree char *text = procfs_read("%s/cpu.stat", cgroup);

	return procfs_value(text, "throttled_usec ");
}

void cpu_quota_find(struct cpu_quota *quota, pid_t pid, struct session_writer *writer)
{
	g_autofree char *memberships = procfs_read("/proc/%d/cgroup", pid);
	char *path = memberships ? strstr(memberships, "0::/") : NULL;
	g_autofree char *cgroup = NULL;

	if (!path)
		return;
	path[strcspn(path, "\n")] = '\0';
	cgroup = g_strconcat(CGROUP_ROOT, path + strlen("0::"), NULL);
	while (g_str_has_prefix(cgroup, CGROUP_ROOT)) {
		g_autofree char *limit = procfs_read("%s/cpu.max", cgroup);

		if (limit && g_ascii_isdigit(*limit)) {
			session_set(writer, "cgroup_cpu_max", "%s", g_strchomp(limit));
			quota->throttled_before_us = throttled_us(cgroup);
			quota->cgroup = g_steal_pointer(&cgroup);
			return;
		}
		cgroup[strrchr(cgroup, '/') - cgroup] = '\0';
	}
}

void cpu_quota_record(const struct cpu_quota *quota, struct session_writer *writer)
{
	int64_t throttled = quota->cgroup ? throttled_us(quota->cgroup) : -1;

	if (throttled >= 0)
		session_set(writer, "cgroup_throttled_ns", "%lld",
			    (throttled - quota->throttled_before_us) * NS_PER_US);
}
