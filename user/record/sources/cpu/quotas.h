/* Follows the cpu.stat of the cgroups whose quotas hold for traced processes. */
#pragma once

#include "record/core/recording.h"
#include "record/sources/cpu/cgroups.h"

struct quotas *quotas_new(struct recording *recording, const struct cgroups *cgroups);
void quotas_free(struct quotas *quotas);

/* Looks for quotas on this `cpu` path and its ancestors, unless it has before. It may be NULL. */
void quotas_watch(struct quotas *quotas, const char *path);

/* Writes what each has gained, and the session's keys. */
void quotas_write(struct quotas *quotas);

/*
 * For a cgroup whose threads seem throttled: that of itself and its ancestors whose quota did it.
 * Itself if no quota can be seen, as from within a container. NULL if cpu.stat denies it.
 */
const char *quotas_blame(struct quotas *quotas, const char *path);
