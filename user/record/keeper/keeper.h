/*
 * The collector's handle on the keeper, which does for it all that takes privileges. Any thread may
 * call. With a NULL keeper, files are opened with the caller's own rights, and there is no BPF.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/procfs_maps.h"
#include "record/keeper/loader.h"
#include "record/keeper/map_call.h"
#include "record/keeper/perf_events.h"
#include "record/keeper/plan.h"

struct keeper;

/* Starts the keeper. Call it before starting any thread, with the signals to survive blocked. */
int keeper_start(const struct attach_plan *plan, struct keeper **keeper, struct error *err);

/* Returns once every program is attached, or with the reason that they are not. */
int keeper_wait_ready(struct keeper *keeper, struct error *err);

/* Once it is ready. These take NULL. */
struct kernel_fit keeper_fit(const struct keeper *keeper);

static inline bool keeper_lacks(const struct keeper *keeper, uint32_t features)
{
	return keeper_fit(keeper).missing_features & features;
}

/* Tells it to detach everything and end. Maps that were fetched stay readable. */
void keeper_stop(struct keeper *keeper);

/* Waits for its end. Takes NULL. */
void keeper_free(struct keeper *keeper);

/* Whether a request has failed for want of a descriptor, in either process. Takes NULL. */
bool keeper_has_lacked_descriptors(const struct keeper *keeper);

/* Hangs up if the keeper dies. */
int keeper_socket(const struct keeper *keeper);

/* A BPF map by its name in the source. The descriptor stays the keeper's. */
int keeper_map(struct keeper *keeper, const char *name);

/* Uses a map, through the keeper if the kernel insists. Returns 0 or a negative errno. */
int keeper_map_call(struct keeper *keeper, const char *name, struct map_call *call, void *keys,
		    void *values);

#define keeper_map_update(keeper, name, key, value)                                               \
	keeper_map_call(keeper, name,                                                             \
			&(struct map_call){ MAP_UPDATE, sizeof(*(key)), sizeof(*(value)), 1, 0 }, \
			(void *)(key), (void *)(value))

/* Without BTF, in place of an iteration: see task_visits.h. */
int keeper_visit_tasks(struct keeper *keeper, enum task_iterator iterator, struct map_call *call,
		       void *events);

/* These return a new descriptor or a negative errno. */
int keeper_iterator_link(struct keeper *keeper, enum task_iterator iterator);
int keeper_iteration(struct keeper *keeper, enum task_iterator iterator, int link);
int keeper_timer(struct keeper *keeper, int cpu); /* -ENODEV: offline; -ERANGE: past the last */
int keeper_watch_task(struct keeper *keeper, const struct task_watch *watch);
int keeper_open_mapped(struct keeper *keeper, pid_t pid, const struct code_mapping *mapping);
int keeper_open_proc(struct keeper *keeper, pid_t pid, const char *name);
int keeper_open_in_root(struct keeper *keeper, pid_t pid, const char *path);

/* Reads text from a process's memory, cut to fit with its NUL. Returns its length, or -1. */
ssize_t keeper_read_text(struct keeper *keeper, pid_t pid, uint64_t address, char *text,
			 size_t size, bool *is_cut);

/* The program must be in the plan. Returns an id for keeper_detach_uprobe, which does not wait. */
int keeper_attach_uprobe(struct keeper *keeper, const char *program, int file_fd,
			 const struct uprobe_site *site, struct error *err);
/* As loader_detach_uprobe. */
bool keeper_detach_uprobe(struct keeper *keeper, int id, int64_t unseen_until_ns);

/* For a plan that adds_targets. */
int keeper_add_target(struct keeper *keeper, pid_t pid, struct error *err);
void keeper_remove_target(struct keeper *keeper, pid_t pid);

/* Has it give up the capabilities that keeper_watch_task needs. */
void keeper_end_setup(struct keeper *keeper);

/* After this, all that it can still do is signal the app. */
void keeper_detach_all(struct keeper *keeper);

int keeper_signal_app(struct keeper *keeper, int signal_number);

/* Whether the keeper got this signal too, which means that it went to the whole process group. */
bool keeper_got_signal(struct keeper *keeper, int signal_number);
