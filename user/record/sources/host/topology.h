/* What a report needs to judge where threads ran. All of it goes into the session's keys. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "session/writer.h"

/* cpu_nodes, cpu_cores, memory_bytes and page_bytes. */
void topology_record(struct session_writer *writer);

/* The nearest cgroup with a CPU quota, from a process's own upwards. */
struct cpu_quota {
	char *cgroup; /* its directory; NULL if there is none */
	int64_t throttled_before_us;
};

/* Sets cgroup_cpu_max. */
void cpu_quota_find(struct cpu_quota *quota, pid_t pid, struct session_writer *writer);
/* Sets cgroup_throttled_ns, if the cgroup is still there. */
void cpu_quota_record(const struct cpu_quota *quota, struct session_writer *writer);
