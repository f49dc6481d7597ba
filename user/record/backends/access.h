/* How much this user can record on this machine. */
#pragma once

#include "record/core/backend.h"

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

/* One sentence on what a reduced level lacks. */
const char *access_limitations(enum access_level level);

const struct backend *access_backend(enum access_level level);
