#include "record/sources/host/topology.h"

#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "base/procfs.h"

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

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
