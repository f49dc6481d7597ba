/* How much this user can record on this machine. */
#pragma once

#include "record/core/backend.h"
#include "record/keeper/plan.h"

enum access_level {
	ACCESS_PROC,  /* polling /proc */
	ACCESS_PERF,  /* perf events on the user's own processes */
	ACCESS_GRANT, /* BPF, through the keeper that an administrator installed */
	ACCESS_BPF,
};

/* Below ACCESS_GRANT, `why_not_bpf` gets the cause and the remedy. */
enum access_level access_best(struct error *why_not_bpf);

/* The best that takes no BPF. */
enum access_level access_reduced(void);

/* What a reduced level lacks, and why, for g_free. */
char *access_limitations(enum access_level level, const char *why_not_bpf);

/* What the fallbacks for an older kernel cannot do, for g_free; NULL if none is in use. */
char *access_fallback_limits(struct kernel_fit fit, const struct attach_plan *plan);

const struct backend *access_backend(enum access_level level);
