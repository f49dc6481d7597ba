#include "record/stacks/processes.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/each.h"
#include "base/procfs.h"
#include "record/stacks/symbols/ranges.h"

#define RETRY_NS (200 * NS_PER_MS)

struct processes {
	struct keeper *keeper;
	struct modules *modules;
	struct kernel_tables *tables;
	GHashTable *by_pid;
};

struct maps_reading {
	struct processes *processes;
	struct process *process;
	uint64_t only_address; /* 0 for all */
};

static void end_jit(struct process *process)
{
	if (process->jit)
		process->jit->has_ended = true;
	g_clear_pointer(&process->jit, module_unref);
}

static void free_process(void *data)
{
	struct process *process = data;

	g_array_unref(process->space);
	g_hash_table_unref(process->variables);
	end_jit(process);
	g_free(process);
}

struct processes *processes_new(const struct stacks_setup *setup, struct modules *modules,
				struct kernel_tables *tables)
{
	struct processes *processes = g_new(struct processes, 1);

	*processes = (struct processes){ setup->keeper, modules, tables,
					 g_hash_table_new_full(NULL, NULL, NULL, free_process) };
	return processes;
}

void processes_free(struct processes *processes)
{
	g_hash_table_unref(processes->by_pid);
	g_free(processes);
}

static struct module *jit_module(struct processes *processes, struct process *process)
{
	if (!process->jit) {
		g_autofree char *status =
			procfs_read_fd(keeper_open_proc(processes->keeper, process->pid, "status"),
				       SIZE_MAX, NULL);

		process->jit = module_new(MODULE_JIT, "[jit]");
		process->own_pid = procfs_inner_id(status, process->pid);
	}
	return module_ref(process->jit);
}

/* A JVM may write it only as it exits, when its root can no longer be reached through it. */
static void find_perf_map(struct processes *processes, struct process *process, bool urgently)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	struct stat status;
	char path[64];
	int fd;

	if (!process->jit || process->jit->perf_map ||
	    (!urgently && now - process->perf_map_tried_ns < RETRY_NS))
		return;
	process->perf_map_tried_ns = now;
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", process->own_pid);
	fd = keeper_open_in_root(processes->keeper, process->pid, path);
	if (fd < 0 && urgently && process->own_pid == process->pid)
		fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	if (fd < 0)
		return;
	/* An older one was left by another process with this number. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && status.st_mtime >= process->born)
		g_atomic_pointer_set(&process->jit->perf_map, perf_map_new(fd));
	else
		close(fd);
}

void processes_find_perf_maps(struct processes *processes, bool urgently)
{
	FOR_EACH_VALUE (struct process, process, processes->by_pid)
		find_perf_map(processes, process, urgently);
}

static void give_to_kernel(struct processes *processes, struct process *process)
{
	g_autoptr(GArray) ranges = NULL;
	struct python_layout python;

	if (!processes->tables || !process->image)
		return;
	ranges = address_space_ranges(process->space);
	python = address_space_python(process->space);
	process->generation =
		kernel_tables_load_image(processes->tables, process->image, ranges, &python);
}

static bool add_mapping(struct processes *processes, struct process *process,
			const struct code_mapping *mapping)
{
	struct mapping added = { .range = { mapping->start, mapping->end } };

	if (mapping->end <= mapping->start)
		return false;
	added.module = modules_open(processes->modules, &process->lineage, mapping);
	if (added.module)
		added.bias = module_bias(added.module, mapping);
	else
		added.module = jit_module(processes, process);
	if (!address_space_add(process->space, added,
			       processes->tables ? kernel_tables_generation(processes->tables) : 0))
		return false;
	process->generation = 0;
	return true;
}

void process_map(struct processes *processes, struct process *process,
		 const struct code_mapping *mapping)
{
	if (add_mapping(processes, process, mapping))
		give_to_kernel(processes, process);
}

static void add_listed_mapping(const struct code_mapping *mapping, void *context)
{
	struct maps_reading *reading = context;

	if (!reading->only_address ||
	    (reading->only_address >= mapping->start && reading->only_address < mapping->end))
		add_mapping(reading->processes, reading->process, mapping);
}

static void read_maps(struct processes *processes, struct process *process, uint64_t only_address)
{
	struct maps_reading reading = { processes, process, only_address };

	procfs_each_mapping(keeper_open_proc(processes->keeper, process->pid, "maps"),
			    add_listed_mapping, &reading);
	if (!process->generation)
		give_to_kernel(processes, process);
}

void process_find_mapping(struct processes *processes, struct process *process, uint64_t address)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (ranges_find(process->space, address) || now - process->maps_read_ns < RETRY_NS)
		return;
	process->maps_read_ns = now;
	read_maps(processes, process, address);
}

static void inherit(struct processes *processes, struct process *child,
		    const struct process *parent)
{
	for (size_t i = 0; i < parent->space->len; i++) {
		struct mapping mapping = g_array_index(parent->space, struct mapping, i);

		/* What the child generates from now on is its own, and is in its own perf map. */
		mapping.module = mapping.module == parent->jit ? jit_module(processes, child)
							       : module_ref(mapping.module);
		/* The guard's page is not in the child's memory until it is touched. */
		mapping.has_guard = false;
		g_array_append_val(child->space, mapping);
	}
	memcpy(&child->lineage.pids[1], parent->lineage.pids,
	       sizeof(child->lineage.pids) - sizeof(pid_t));
	child->generation = parent->generation;
	child->may_lack_mappings = parent->may_lack_mappings;
}

void processes_add(struct processes *processes, pid_t pid, int64_t id, pid_t parent)
{
	struct process *process = g_new0(struct process, 1);
	const struct process *origin = parent > 0 ? processes_find(processes, parent) : NULL;

	process->pid = process->lineage.pids[0] = pid;
	process->id = id;
	process->space = address_space_new();
	process->variables = g_hash_table_new(NULL, NULL);
	process->born = parent ? time(NULL) - 5 : 0; /* its birth may reach us late */
	if (origin)
		inherit(processes, process, origin);
	else if (parent >= 0)
		read_maps(processes, process, 0);
	g_hash_table_insert(processes->by_pid, GINT_TO_POINTER(pid), process);
}

void processes_remove(struct processes *processes, pid_t pid)
{
	struct process *process = g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));

	if (process)
		find_perf_map(processes, process, true);
	g_hash_table_remove(processes->by_pid, GINT_TO_POINTER(pid));
}

struct process *processes_find(struct processes *processes, pid_t pid)
{
	struct process *process = g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));

	/* Its mappings may be from before an exec that we missed, so read them all again. */
	if (process && process->may_lack_mappings) {
		process->may_lack_mappings = false;
		process->generation = 0;
		g_array_set_size(process->space, 0);
		read_maps(processes, process, 0);
	}
	return process;
}

void processes_distrust_mappings(struct processes *processes)
{
	FOR_EACH_VALUE (struct process, process, processes->by_pid)
		process->may_lack_mappings = true;
}

void process_exec(struct processes *processes, struct process *process)
{
	find_perf_map(processes, process, true);
	g_array_set_size(process->space, 0);
	g_hash_table_remove_all(process->variables);
	end_jit(process);
	process->image = process->generation = 0;
}

void process_update_kernel(struct processes *processes, struct process *process, uint64_t image,
			   uint64_t generation)
{
	/* An older generation only means that the stack was taken before the newer one came. */
	bool is_current = generation && process->generation &&
			  (process->image == image || generation == process->generation);

	process->image = image;
	if (!is_current)
		give_to_kernel(processes, process);
}
