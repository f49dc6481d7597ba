/* All that the privileged process is told before it starts. It is plain data, with no pointers. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "kernel_features.h"
#include "settings.h"

#define MAX_TARGET_PIDS 1024
#define MAX_SAMPLED_EVENTS 8
#define MAX_EXTRAS 32
#define BPF_NAME_BYTES 48

struct sampled_event {
	char name[32];
	uint32_t type;
	uint64_t config;
	uint64_t period;
};

/* A uprobe program to load, or a map to give another size. */
struct plan_extra {
	char name[BPF_NAME_BYTES];
	uint32_t map_entries; /* 0 for a program */
};

enum keeper_kind {
	KEEPER_WITH_BPF,
	KEEPER_GRANTED,	    /* the same, for an ordinary user: see grant.h */
	KEEPER_WITHOUT_BPF, /* it opens perf events and files, and sees the group's signals */
};

struct attach_plan {
	uint64_t fingerprint; /* of the build */
	uint32_t kind;	      /* enum keeper_kind */
	struct settings settings;
	pid_t pids[MAX_TARGET_PIDS];
	unsigned int pid_count;
	bool adds_targets; /* later, as the ranks of a job come */
	pid_t app_pid;	   /* the only process that may be signalled */
	struct sampled_event events[MAX_SAMPLED_EVENTS]; /* the timer is first */
	unsigned int event_count;
	struct plan_extra extras[MAX_EXTRAS];
	unsigned int extra_count;
	bool verbose;
};

/* How the programs were fitted to the kernel. */
struct kernel_fit {
	uint32_t missing_features; /* enum kernel_feature */
	uint32_t thread_limit;	   /* 0 for none */
};

void plan_add_program(struct attach_plan *plan, const char *name);
void plan_size_map(struct attach_plan *plan, const char *name, uint32_t entries);
bool plan_has_uprobes(const struct attach_plan *plan);
bool plan_has_program(const struct attach_plan *plan, const char *name);
