/* Attaches the BPF programs. Nothing is pinned: all of it goes with this process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "record/keeper/plan.h"
#include "record/keeper/uprobe_link.h"

struct loader;
struct programs;

/* The iterators over all tasks. */
enum task_iterator {
	ITERATOR_ADOPT, /* not loaded for a wrapped app */
	ITERATOR_SNAPSHOT,
	TASK_ITERATORS,
};

int loader_start(const struct attach_plan *plan, struct loader **loader, struct error *err);

/* Detaches every program, but for the uprobes that must stay. The maps stay readable. */
void loader_stop(struct loader *loader);

/* Whether uprobes wait for a debugger to leave: see debugged.h. */
bool loader_keeps_uprobes(const struct loader *loader);
/* Detaches those whose debugger has left. */
void loader_release_uprobes(struct loader *loader);

/* See timers.h. Returns the time after which to call it again. */
int64_t loader_vary_timers(struct loader *loader);

int loader_add_target(struct loader *loader, pid_t pid, struct error *err);
void loader_remove_target(struct loader *loader, pid_t pid);

/* These return a descriptor that stays the loader's, or a negative errno. */
int loader_map_fd(const struct loader *loader, const char *name);
bool loader_map_is_per_cpu(const struct loader *loader, const char *name);
int loader_iterator_fd(const struct loader *loader, int iterator);
int loader_timer_fd(const struct loader *loader, int cpu);

const struct programs *loader_programs(const struct loader *loader);

/* Returns an id for loader_detach_uprobe. */
int loader_attach_uprobe(struct loader *loader, const char *program, int file_fd,
			 const struct uprobe_site *site, struct error *err);

/*
 * Returns whether the probe stays until a debugger has left. Before `unseen_until_ns`, on
 * CLOCK_MONOTONIC, the debugger is taken not to have seen it.
 */
bool loader_detach_uprobe(struct loader *loader, int id, int64_t unseen_until_ns);
