#include "record/stacks/processes.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/each.h"
#include "base/procfs.h"
#include "record/stacks/moved_code.h"
#include "record/stacks/symbols/ranges.h"

#define RETRY_NS (200 * NS_PER_MS)

struct processes {
	struct keeper *keeper;
	struct modules *modules;
	struct kernel_tables *tables;
	GHashTable *by_pid;
	GHashTable *perf_maps;	 /* a set, of those that may still grow */
	uint64_t next_change_ns; /* of any of them */
};

static void end_jit(struct process *process)
{
	struct perf_map *map = process->jit ? process->jit->perf_map : NULL;

	if (map) {
		perf_map_read(map, 0);
		perf_map_apply(map, UINT64_MAX);
		g_hash_table_remove(process->perf_maps, map);
	}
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

	*processes = (struct processes){ setup->keeper,
					 modules,
					 tables,
					 g_hash_table_new_full(NULL, NULL, NULL, free_process),
					 g_hash_table_new(NULL, NULL),
					 UINT64_MAX };
	return processes;
}

void processes_free(struct processes *processes)
{
	g_hash_table_unref(processes->by_pid);
	g_hash_table_unref(processes->perf_maps);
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
	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_mtime < process->born) {
		close(fd);
		return;
	}
	process->jit->perf_map = perf_map_new(fd);
	g_hash_table_add(processes->perf_maps, process->jit->perf_map);
	perf_map_read(process->jit->perf_map, 0);
	perf_map_apply(process->jit->perf_map, 0);
}

void processes_find_perf_maps(struct processes *processes, bool urgently)
{
	FOR_EACH_VALUE (struct process, process, processes->by_pid)
		find_perf_map(processes, process, urgently);
}

bool processes_read_perf_maps(struct processes *processes, uint64_t time_ns)
{
	FOR_EACH_VALUE (struct perf_map, map, processes->perf_maps) {
		perf_map_read(map, time_ns);
		processes->next_change_ns =
			MIN(processes->next_change_ns, perf_map_next_change(map));
	}
	return g_hash_table_size(processes->perf_maps);
}

bool processes_apply_perf_maps(struct processes *processes, uint64_t until_ns)
{
	bool has_changed = false;

	if (until_ns < processes->next_change_ns)
		return false;
	processes->next_change_ns = UINT64_MAX;
	FOR_EACH_VALUE (struct perf_map, map, processes->perf_maps) {
		has_changed |= perf_map_apply(map, until_ns);
		processes->next_change_ns =
			MIN(processes->next_change_ns, perf_map_next_change(map));
	}
	return has_changed;
}

static void give_to_kernel(struct processes *processes, struct process *process)
{
	g_autoptr(GArray) ranges = NULL;
	struct interpreter interpreter;

	if (!processes->tables || !process->image)
		return;
	ranges = address_space_ranges(process->space);
	interpreter = address_space_interpreter(process->space);
	process->generation =
		kernel_tables_load_image(processes->tables, process->image, ranges, &interpreter);
}

static struct listing list_mappings(struct processes *processes, const struct process *process)
{
	return listing_read(keeper_open_proc(processes->keeper, process->pid, "maps"));
}

/*
 * Memory with no file has taken the place of a module's code. Unmapping is not reported, so a
 * library may have been closed. A program has not, and it may be gone before /proc can tell.
 */
static bool replaces_own_code(struct processes *processes, const struct process *process,
			      struct mapping *added)
{
	const struct mapping *old = ranges_find(process->space, added->range.start)
					    ?: ranges_find(process->space, added->range.end - 1);
	struct listing listing;
	bool is_moved;

	if (!old || !module_spans(old->module, old->bias, added->range))
		return false;
	if (!old->module->guard_address) {
		added->module = module_ref(old->module);
		added->bias = old->bias;
		return true;
	}
	listing = list_mappings(processes, process);
	is_moved = moved_code_find(processes->modules, &process->lineage, &listing, added);
	listing_clear(&listing);
	return is_moved;
}

/* `listing` is NULL unless the mapping is from it. */
static bool add_mapping(struct processes *processes, struct process *process,
			const struct code_mapping *mapping, const struct listing *listing)
{
	struct mapping added = { .range = { mapping->start, mapping->end } };

	if (mapping->end <= mapping->start)
		return false;
	added.module = modules_open(processes->modules, &process->lineage, mapping);
	if (added.module)
		added.bias = module_bias(added.module, mapping);
	else if (listing ? !moved_code_find(processes->modules, &process->lineage, listing, &added)
			 : !replaces_own_code(processes, process, &added))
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
	if (add_mapping(processes, process, mapping, NULL))
		give_to_kernel(processes, process);
}

/* With `only_address` 0, all of them. */
static void read_maps(struct processes *processes, struct process *process, uint64_t only_address)
{
	struct listing listing = list_mappings(processes, process);

	for (guint i = 0; i < listing.mappings->len; i++) {
		const struct listed_mapping *listed =
			&g_array_index(listing.mappings, struct listed_mapping, i);
		const struct code_mapping *mapping = &listed->mapping;

		if (listed->is_code && (!only_address || (only_address >= mapping->start &&
							  only_address < mapping->end)))
			add_mapping(processes, process, mapping, &listing);
	}
	listing_clear(&listing);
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
	process->perf_maps = processes->perf_maps;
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
