/* The traced processes: their mappings, and the kernel's copy of them. */
#pragma once

#include "record/stacks/address_space.h"

struct process {
	pid_t pid;
	struct lineage lineage;
	int64_t id;
	GArray *space;
	uint64_t image;	     /* the kernel side's id for it; 0 until that is sent */
	uint64_t generation; /* of what the kernel was last given */
	bool may_lack_mappings;
	int64_t maps_read_ns;
	GHashTable *variables; /* from an address to the segment in which it was named */

	struct module *jit;    /* NULL if it has generated no code */
	GHashTable *perf_maps; /* those of all processes, where its own is listed */
	pid_t own_pid;	       /* as it sees it, and so names its perf map */
	time_t born;	       /* 0 if before the recording */
	int64_t perf_map_tried_ns;
};

struct processes;

/* `tables` may be NULL. */
struct processes *processes_new(const struct stacks_setup *setup, struct modules *modules,
				struct kernel_tables *tables);
void processes_free(struct processes *processes);

/* As stacks_follow. */
void processes_add(struct processes *processes, pid_t pid, int64_t id, pid_t parent);
void processes_remove(struct processes *processes, pid_t pid);
struct process *processes_find(struct processes *processes, pid_t pid);
void processes_distrust_mappings(struct processes *processes);
/* Looks for the perf maps of those that have generated code. */
void processes_find_perf_maps(struct processes *processes, bool urgently);
/* Reads what they have added to those, as of `time_ns`. Returns whether any has one. */
bool processes_read_perf_maps(struct processes *processes, uint64_t time_ns);
/* Lets the lines that were read until then count. Returns whether any name is new. */
bool processes_apply_perf_maps(struct processes *processes, uint64_t until_ns);

void process_exec(struct processes *processes, struct process *process);
void process_map(struct processes *processes, struct process *process,
		 const struct code_mapping *mapping);
/* Gives the kernel the mappings, unless it says that it has this generation of them. */
void process_update_kernel(struct processes *processes, struct process *process, uint64_t image,
			   uint64_t generation);
/* Reads /proc for an address that no mapping record covered, as after mremap. */
void process_find_mapping(struct processes *processes, struct process *process, uint64_t address);
