#include "record/stacks/stacks.h"

#include <errno.h>
#include <string.h>

#include "record/stacks/records.h"
#include "record/stacks/state.h"
#include "record/stacks/symbols/ranges.h"

/* Bounded, as reading it delays the app's start. */
#define EARLY_CODE_BYTES (8 << 20)

static void free_hand_over(void *hand_over)
{
	stack_copy_free(((struct hand_over *)hand_over)->stack);
	g_free(hand_over);
}

int stacks_new(const struct stacks_setup *setup, struct stacks **created, struct error *err)
{
	struct kernel_tables *tables = NULL;
	struct rules *rules = rules_new();
	struct stacks *stacks;

	if (keeper_map(setup->keeper, "unwind_images") >= 0) {
		tables = kernel_tables_open(setup->keeper, rules);
		if (!tables) {
			int cause = errno;

			rules_free(rules);
			return fail(err, -cause,
				    "cannot map the unwind tables: %s; raise the limit on memory",
				    strerror(cause));
		}
	}
	stacks = *created = g_new0(struct stacks, 1);
	stacks->setup = *setup;
	stacks->walk.rules = stacks->rules = rules;
	stacks->tables = tables;
	stacks->modules = stacks->walk.modules = modules_new(&stacks->setup, rules, tables);
	stacks->processes = processes_new(&stacks->setup, stacks->modules, tables);
	stacks->locations = locations_new(setup->writer);
	stacks->traces = traces_new(&stacks->setup, stacks->locations);
	for (int kind = INTERPRETER_NONE + 1; kind < INTERPRETER_KINDS; kind++)
		stacks->scripts[kind] = module_new(MODULE_SCRIPT, interpreter_types[kind]->module);
	stacks->unknown = module_new(MODULE_UNREADABLE, "[unknown]");
	aging_table_init(&stacks->keys, (GDestroyNotify)trace_release);
	aging_table_init(&stacks->withdrawn, NULL);
	aging_table_init(&stacks->codes, (GDestroyNotify)script_code_free);
	aging_table_init(&stacks->pages, g_free);
	aging_table_init(&stacks->hand_overs, free_hand_over);
	return 0;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	aging_table_clear(&stacks->keys);
	aging_table_clear(&stacks->withdrawn);
	aging_table_clear(&stacks->codes);
	aging_table_clear(&stacks->pages);
	aging_table_clear(&stacks->hand_overs);
	traces_free(stacks->traces);
	locations_free(stacks->locations);
	processes_free(stacks->processes);
	modules_free(stacks->modules);
	for (int kind = 0; kind < INTERPRETER_KINDS; kind++)
		module_unref(stacks->scripts[kind]);
	module_unref(stacks->unknown);
	kernel_tables_close(stacks->tables);
	rules_free(stacks->rules);
	g_free(stacks);
}

void stacks_expect(struct stacks *stacks, const GPtrArray *paths)
{
	uint64_t bytes = 0;

	for (guint i = 0; stacks->tables && i < paths->len && bytes < EARLY_CODE_BYTES; i++)
		bytes += modules_load_early(stacks->modules, paths->pdata[i]);
}

void stacks_follow(struct stacks *stacks, pid_t pid, int64_t process_id, pid_t parent)
{
	processes_add(stacks->processes, pid, process_id, parent);
}

void stacks_forget(struct stacks *stacks, pid_t pid)
{
	processes_remove(stacks->processes, pid);
}

void stacks_on_exec(struct stacks *stacks, pid_t pid)
{
	struct process *process = processes_find(stacks->processes, pid);

	if (process)
		process_exec(stacks->processes, process);
}

void stacks_on_mapping(struct stacks *stacks, pid_t pid, const struct code_mapping *mapping)
{
	struct process *process = processes_find(stacks->processes, pid);

	if (process)
		process_map(stacks->processes, process, mapping);
}

void stacks_on_mappings_lost(struct stacks *stacks)
{
	processes_distrust_mappings(stacks->processes);
}

/* A key stands for the same stack in every process. */
int64_t stacks_resolve(struct stacks *stacks, uint64_t key)
{
	struct trace *trace = aging_table_get(&stacks->keys, key);
	struct trace *renewed = trace ? trace_renew(trace) : NULL;

	if (renewed)
		aging_table_put(&stacks->keys, key, renewed);
	return trace ? trace_define(renewed ?: trace) : 0;
}

bool stacks_withdrew(struct stacks *stacks, uint64_t key)
{
	return aging_table_get(&stacks->withdrawn, key);
}

bool stacks_read_perf_maps(struct stacks *stacks, uint64_t time_ns)
{
	return processes_read_perf_maps(stacks->processes, time_ns);
}

void stacks_advance(struct stacks *stacks, uint64_t time_ns)
{
	if (processes_apply_perf_maps(stacks->processes, time_ns))
		locations_name_generated(stacks->locations);
}

/* A module's data follows its code, with no other code between. */
static const struct mapping *mapping_before(GArray *space, uint64_t address)
{
	size_t count = ranges_count_up_to(space, address);

	return count ? &g_array_index(space, struct mapping, count - 1) : NULL;
}

void stacks_name_variable(struct stacks *stacks, pid_t pid, uint64_t address)
{
	struct process *process = processes_find(stacks->processes, pid);
	const struct mapping *mapping = process ? mapping_before(process->space, address) : NULL;
	void *segment = GUINT_TO_POINTER(session_segment(stacks->setup.writer));
	struct module *module;
	uint64_t own_address;

	if (!mapping)
		return;
	module = mapping->module;
	own_address = address - mapping->bias;
	if (!range_has(&module->data, own_address) ||
	    g_hash_table_lookup(process->variables, GSIZE_TO_POINTER(address)) == segment)
		return;
	g_hash_table_insert(process->variables, GSIZE_TO_POINTER(address), segment);
	if (module->interpreter &&
	    own_address - module->interpreter->globals.start < module->interpreter->globals.size) {
		record_variable(stacks->setup.writer, process->id, (int64_t)address,
				interpreter_types[module->interpreter->kind]->global_lock);
		return;
	}
	modules_prepare_symbols(stacks->modules, module, pid);
	locations_name_variable(stacks->locations, module, own_address, process->id, address);
}

void stacks_flush(struct stacks *stacks, bool all)
{
	processes_find_perf_maps(stacks->processes, all);
	if (all) {
		stacks_read_perf_maps(stacks, 0);
		stacks_advance(stacks, UINT64_MAX);
	}
	traces_flush(stacks->traces, all);
	locations_flush(stacks->locations, all);
	modules_trim(stacks->modules);
}
