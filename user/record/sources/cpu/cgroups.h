/* Names cgroups, of version 1 or 2, by their paths as /proc/PID/cgroup gives them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "thread_events.h"

/* Each is NULL if it is not known, and lasts as long as the program. */
struct cgroup_paths {
	const char *name; /* in version 2, unless that is the root and version 1 says more */
	const char *cpu;  /* in the hierarchy that has the CPU controller */
};

struct cgroups *cgroups_new(void);
void cgroups_free(struct cgroups *cgroups);

struct cgroup_paths cgroups_of_process(struct cgroups *cgroups, pid_t pid);
/* `pid` had these ids, and may have ended or moved since. */
struct cgroup_paths cgroups_by_ids(struct cgroups *cgroups, struct cgroup_ids ids, pid_t pid);
/* That may have to list a whole hierarchy, which it does once at most between two calls of this. */
void cgroups_allow_scan(struct cgroups *cgroups);

bool cgroups_cpu_is_v1(const struct cgroups *cgroups);
/* The directory of a `cpu` path, for g_free. NULL if that is not mounted here. */
char *cgroups_cpu_directory(const struct cgroups *cgroups, const char *path);
