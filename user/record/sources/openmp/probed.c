#include "record/sources/openmp/probed.h"

#include <fnmatch.h>

#include "base/log.h"
#include "probe_events.h"
#include "record/sources/probes/pause.h"
#include "record/sources/probes/uprobes.h"

#define PROGRAM "on_openmp"
#define KNOWN_MAP "openmp_known"
#define KNOWN_PLACES 8192

/* A call that has yet to return: one that opened a region, or the region's function. */
struct open_call {
	uint64_t stack_pointer;
	struct region *region; /* may be freed: use region_of() */
	uint64_t region_start_ns;
	bool is_opening;
};

struct probed_regions {
	struct regions *regions;
	struct uprobes *uprobes;
	struct holds *holds;
	GHashTable *calls;    /* by thread id: an array of struct open_call, innermost last */
	GHashTable *late;     /* by pid: when its runtime got probes, after it could have run */
	GHashTable *released; /* by thread id: when a hold ended that began after its probe */
	struct pause all, barriers;
	uint64_t missed_holds;
	bool has_asked_for_probes; /* since the last tick */
	bool leaves_llvm;
	bool has_explained;
};

static const struct {
	const char *glob;
	enum openmp_step step;
} entry_points[] = {
	{ "GOMP_parallel_end", 0 },
	{ "GOMP_parallel*_start", OPENMP_GCC_START },
	{ "GOMP_parallel*", OPENMP_GCC_OPEN },
	{ "GOMP_barrier*", OPENMP_BARRIER },
	{ "GOMP_*_end_nowait", 0 },
	{ "GOMP_loop_end*", OPENMP_BARRIER },
	{ "GOMP_sections_end*", OPENMP_BARRIER },
	{ "GOMP_task", OPENMP_TASK },
	{ "GOMP_taskloop*", OPENMP_TASK },
	{ "__kmpc_fork_call", OPENMP_LLVM_OPEN },
	{ "__kmp_invoke_microtask", OPENMP_LLVM_ENTER },
	{ "__kmpc_barrier", OPENMP_BARRIER },
	{ "__kmpc_omp_task_alloc", OPENMP_TASK },
};

struct module_visit {
	struct probed_regions *probed;
	struct probed_module *module;
};

void probed_regions_plan(struct attach_plan *plan)
{
	plan_add_program(plan, PROGRAM);
	plan_size_map(plan, KNOWN_MAP, KNOWN_PLACES);
}

static bool may_be_runtime(void *context G_GNUC_UNUSED, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);

	return g_str_has_prefix(name, "libgomp") || g_str_has_prefix(name, "libomp") ||
	       g_str_has_prefix(name, "libiomp");
}

static void probe_entry_point(const struct elf_symbol *symbol, void *context)
{
	const struct module_visit *visit = context;
	struct probe probe = { .program = PROGRAM,
			       .name = symbol->name,
			       .address = symbol->range.start };

	if (symbol->type != STT_FUNC || strchr(symbol->name, '.') ||
	    (symbol->name[0] != 'G' && symbol->name[0] != '_'))
		return;
	for (size_t i = 0; i < G_N_ELEMENTS(entry_points); i++) {
		if (fnmatch(entry_points[i].glob, symbol->name, 0) != 0)
			continue;
		probe.cookie = entry_points[i].step;
		if (probe.cookie &&
		    (probe.cookie < OPENMP_BARRIER || !visit->probed->barriers.until_ns))
			uprobes_add(visit->probed->uprobes, visit->module, &probe);
		return;
	}
}

static void on_module(void *context, struct probed_module *module)
{
	struct probed_regions *probed = context;
	const struct collect_config *config = probed->regions->recording->config;
	bool is_library = may_be_runtime(NULL, module->path);
	bool is_llvm = is_library && symtab_lookup(module->file, "__kmpc_fork_call").start;

	if (probed->all.until_ns || (is_llvm && probed->leaves_llvm))
		return;
	if (is_llvm && config->mode != MODE_WRAP && config->openmp_impl != OPENMP_OMPLIB &&
	    !probed->has_explained) {
		log_note(
			"OMPT needs an app that unspool starts, so OpenMP is followed with uprobes; "
			"regions that are open already are not listed");
		probed->has_explained = true;
	}
	symtab_each(module->file, is_library ? SHT_DYNSYM : SHT_SYMTAB, probe_entry_point,
		    &(struct module_visit){ probed, module });
}

static void on_late(void *context, pid_t pid)
{
	struct probed_regions *probed = context;

	g_hash_table_insert(probed->late, GINT_TO_POINTER(pid),
			    GSIZE_TO_POINTER(recording_now(probed->regions->recording)));
}

/* Many programs load a runtime long before they use it, and have lost nothing. */
static void count_if_late(struct probed_regions *probed, pid_t pid, uint64_t opened_ns)
{
	gpointer probed_ns;

	if (g_hash_table_steal_extended(probed->late, GINT_TO_POINTER(pid), NULL, &probed_ns) &&
	    opened_ns < GPOINTER_TO_SIZE(probed_ns) + NS_PER_S)
		recording_count_loss(
			probed->regions->recording, "openmp_late_probes", 1,
			"a process could open regions for a moment before its runtime was "
			"probed, so its first may be missing; wrap that program itself");
}

static void on_debugger(void *context, const struct event_header *event,
			const struct process *process)
{
	const struct probed_regions *probed = context;

	regions_abandon(probed->regions, process, event->time_ns);
}

static const struct uprobes_client client = {
	.on_debugger = on_debugger,
	.on_late = on_late,
	.wants = may_be_runtime,
	.on_module = on_module,
	.binds_every_probe = true,
};

static void on_process(void *state, struct process *process, struct process *parent G_GNUC_UNUSED,
		       enum process_change change)
{
	const struct probed_regions *probed = state;

	if (change == PROCESS_ENDED)
		g_hash_table_remove(probed->late, GINT_TO_POINTER(process->pid));
}

static void add_probes(struct probed_regions *probed, struct process *process,
		       const struct openmp_event *event)
{
	struct probe probe = { .program = PROGRAM, .name = "a parallel region" };

	if (event->step <= OPENMP_GCC_START) {
		probe.address = event->function;
		probe.cookie = OPENMP_GCC_ENTER;
		uprobes_add_at(probed->uprobes, process, probe);
	}
	probe.address = event->return_address;
	probe.cookie = event->step <= OPENMP_LLVM_OPEN ? OPENMP_CLOSE : OPENMP_ARRIVE;
	if (event->step != OPENMP_GCC_START)
		uprobes_add_at(probed->uprobes, process, probe);
}

static bool is_barrier_probe(const struct probe *probe, const void *unused G_GNUC_UNUSED)
{
	return probe->cookie >= OPENMP_BARRIER;
}

static bool is_any_probe(const struct probe *probe G_GNUC_UNUSED, const void *unused G_GNUC_UNUSED)
{
	return true;
}

static void pause_probes(struct probed_regions *probed, const struct openmp_event *event)
{
	struct recording *recording = probed->regions->recording;
	const GPtrArray *open = probed->regions->open;

	if (event->step < OPENMP_BARRIER && pause_begin(&probed->all, event->header.time_ns)) {
		uprobes_remove(probed->uprobes, is_any_probe, NULL);
		regions_abandon(probed->regions, NULL, event->header.time_ns);
		g_hash_table_remove_all(probed->calls);
		recording_count_loss(
			recording, "openmp_paused", 1,
			"parallel regions came too often to probe, so the probes were taken "
			"away for a while and regions are missing; OMPT counts them all, if "
			"the app runs on LLVM's libomp");
	} else if (event->step >= OPENMP_BARRIER &&
		   pause_begin(&probed->barriers, event->header.time_ns)) {
		uprobes_remove(probed->uprobes, is_barrier_probe, NULL);
		for (guint i = 0; i < open->len; i++)
			((struct region *)open->pdata[i])->hides_waits = true;
		recording_count_loss(
			recording, "openmp_barriers_paused", 1,
			"barriers or tasks came too often to probe, so for a while regions "
			"have no imbalance; OMPT measures it, if the app runs on LLVM's libomp");
	}
}

static GArray *calls_of(struct probed_regions *probed, uint32_t thread_id)
{
	GArray *calls = g_hash_table_lookup(probed->calls, GUINT_TO_POINTER(thread_id));

	if (!calls) {
		calls = g_array_new(false, false, sizeof(struct open_call));
		g_hash_table_insert(probed->calls, GUINT_TO_POINTER(thread_id), calls);
	}
	return calls;
}

/* NULL if it has been closed since. */
static struct region *region_of(const struct probed_regions *probed, const struct open_call *call)
{
	return g_ptr_array_find(probed->regions->open, call->region, NULL) &&
			       call->region->start_ns == call->region_start_ns
		       ? call->region
		       : NULL;
}

static void push_call(GArray *calls, const struct openmp_event *event, struct region *region)
{
	struct open_call call = { .stack_pointer = event->stack_pointer,
				  .region = region,
				  .region_start_ns = region->start_ns,
				  .is_opening = event->step <= OPENMP_LLVM_OPEN };

	g_array_append_val(calls, call);
}

/* Forgets the calls from `first` on, whose returns were missed. */
static void drop_calls(struct probed_regions *probed, GArray *calls, guint first, uint64_t time_ns)
{
	for (; calls->len > first; g_array_set_size(calls, calls->len - 1)) {
		const struct open_call *call =
			&g_array_index(calls, struct open_call, calls->len - 1);
		struct region *region = region_of(probed, call);

		if (region && call->is_opening)
			regions_close(probed->regions, region, time_ns, false);
		else if (region)
			region->hides_waits = true;
	}
}

/* The index of the call of that kind that has this very frame; calls->len if there is none. */
static guint find_call(const GArray *calls, uint64_t stack_pointer, bool is_opening)
{
	for (guint i = calls->len; i-- > 0;) {
		const struct open_call *call = &g_array_index(calls, struct open_call, i);

		if (call->stack_pointer == stack_pointer && call->is_opening == is_opening)
			return i;
	}
	return calls->len;
}

static void on_open(struct probed_regions *probed, const struct thread *thread,
		    const struct openmp_event *event)
{
	GArray *calls = calls_of(probed, thread->id);
	struct region *region;

	count_if_late(probed, thread->process->pid, event->header.time_ns);
	drop_calls(probed, calls, find_call(calls, event->stack_pointer, true),
		   event->header.time_ns);
	/* Clang's function for a region is not named after the one that holds it. */
	region = regions_open(probed->regions, thread, event->header.time_ns,
			      event->step == OPENMP_LLVM_OPEN ? event->return_address - 1
							      : event->function);
	region->key[0] = event->function;
	region->key[1] = event->data;
	region->stack_id = recording_stack(probed->regions->recording, event->stack_key);
	region->hides_waits = probed->barriers.until_ns;
	region->ends_with_members = event->step == OPENMP_GCC_START;
	if (!region->ends_with_members)
		push_call(calls, event, region);
}

/*
 * Regions with the same function and data cannot be told apart. Prefer the one that this thread, or
 * else its creator, opened.
 */
static struct region *region_to_enter(const struct probed_regions *probed,
				      const struct thread *thread, const struct openmp_event *event)
{
	const GPtrArray *open = probed->regions->open;
	struct region *best = NULL;
	int best_score = 0;

	for (guint i = 0; i < open->len; i++) {
		struct region *region = open->pdata[i];
		int score = 1 + (region->opener_id == thread->creator_id) +
			    2 * (region->opener_id == thread->id);

		if (region->process_id == thread->process->id &&
		    region->key[0] == event->function && region->key[1] == event->data &&
		    score >= best_score && !region_member(region, thread->id)) {
			best = region;
			best_score = score;
		}
	}
	return best;
}

static void on_enter(struct probed_regions *probed, const struct thread *thread,
		     const struct openmp_event *event)
{
	GArray *calls = calls_of(probed, thread->id);
	struct region *region = region_to_enter(probed, thread, event);

	if (!region)
		return;
	drop_calls(probed, calls, find_call(calls, event->stack_pointer, false),
		   event->header.time_ns);
	region_enter(region, thread->id, MAX(event->header.time_ns, region->start_ns));
	push_call(calls, event, region);
}

/* The region of the call that returns; NULL if there is none. */
static struct region *pop_call(struct probed_regions *probed, const struct thread *thread,
			       const struct openmp_event *event, bool is_opening)
{
	GArray *calls = calls_of(probed, thread->id);
	guint index = find_call(calls, event->stack_pointer, is_opening);
	struct open_call call;

	if (index == calls->len)
		return NULL;
	call = g_array_index(calls, struct open_call, index);
	drop_calls(probed, calls, index + 1, event->header.time_ns);
	g_array_set_size(calls, index);
	return region_of(probed, &call);
}

/* After a tail call, a nested region and its opener's function return to one place. */
static void on_return(struct probed_regions *probed, const struct thread *thread,
		      const struct openmp_event *event)
{
	struct region *region = pop_call(probed, thread, event, true);

	if (region)
		regions_close(probed->regions, region, event->header.time_ns, true);
	region = event->step == OPENMP_ARRIVE ? pop_call(probed, thread, event, false) : NULL;
	if (!region)
		return;
	region_arrive(region, thread->id, event->header.time_ns);
	if (++region->returns == region->members->len && region->ends_with_members &&
	    region_member(region, region->opener_id))
		regions_close(probed->regions, region, event->header.time_ns, true);
}

static void on_barrier_or_task(struct probed_regions *probed, const struct thread *thread,
			       const struct openmp_event *event)
{
	const GPtrArray *open = probed->regions->open;

	for (guint i = open->len; i-- > 0;) {
		struct region *region = open->pdata[i];

		if (!region_member(region, thread->id))
			continue;
		/* Members run tasks while they are at a barrier. */
		if (event->step == OPENMP_TASK)
			region->hides_waits = true;
		else
			region_arrive(region, thread->id, event->header.time_ns);
		return;
	}
}

static void take_event(struct probed_regions *probed, const struct thread *thread,
		       const struct openmp_event *event)
{
	if (event->kind == OPENMP_TOO_OFTEN)
		pause_probes(probed, event);
	else if (event->kind == OPENMP_NEEDS_PROBES)
		add_probes(probed, thread->process, event);
	else if (event->step <= OPENMP_LLVM_OPEN)
		on_open(probed, thread, event);
	else if (event->step == OPENMP_GCC_ENTER || event->step == OPENMP_LLVM_ENTER)
		on_enter(probed, thread, event);
	else if (event->step == OPENMP_CLOSE || event->step == OPENMP_ARRIVE)
		on_return(probed, thread, event);
	else
		on_barrier_or_task(probed, thread, event);
}

static bool on_event(void *state, const struct event_header *event, size_t size G_GNUC_UNUSED)
{
	struct probed_regions *probed = state;
	struct recording *recording = probed->regions->recording;
	const struct thread *thread = thread_by_id(&recording->threads, event->thread);
	gpointer id = GUINT_TO_POINTER(event->thread);
	struct openmp_event step;

	if (event->type != EVENT_PROBE || event->subtype != PROBE_OPENMP)
		return false;
	step = *(const struct openmp_event *)(const void *)event;
	/* The hold is no part of the region. */
	step.header.time_ns =
		MAX(event->time_ns, GPOINTER_TO_SIZE(g_hash_table_lookup(probed->released, id)));
	if (thread && !thread->process->is_debugged && !probed->all.until_ns &&
	    thread_was_recorded_at(thread, event->time_ns))
		take_event(probed, thread, &step);
	if (step.kind != OPENMP_NEEDS_PROBES)
		return true;
	probed->has_asked_for_probes = true;
	if (keeper_lacks(recording->keeper, FEATURE_SLEEPABLE_UPROBES))
		g_hash_table_insert(probed->released, id,
				    GSIZE_TO_POINTER(recording_now(recording)));
	holds_release(probed->holds, event);
	return true;
}

static gboolean is_forgotten(gpointer thread_id, gpointer calls G_GNUC_UNUSED, gpointer threads)
{
	return !thread_by_id(threads, GPOINTER_TO_UINT(thread_id));
}

/* So that each region asks for its probes again. */
static void forget_known_code(struct recording *recording)
{
	struct known_code codes[MAP_BATCH_MOST];
	uint64_t times[MAP_BATCH_MOST];
	struct map_call batch = { MAP_TAKE_BATCH, sizeof(codes[0]), sizeof(times[0]), 0, 0 };

	do
		batch.count = MAP_BATCH_MOST;
	while (keeper_map_call(recording->keeper, KNOWN_MAP, &batch, codes, times) == 0);
}

/* As where the holder has no right to stop the thread. */
static void count_missed_holds(struct probed_regions *probed)
{
	const uint64_t missed = holds_missed(probed->holds);

	if (probed->has_asked_for_probes && missed > probed->missed_holds)
		recording_count_loss(
			probed->regions->recording, "openmp_unheld",
			(int64_t)(missed - probed->missed_holds),
			"a thread could not be held until a new region had its probes, so that region's "
			"first runs may lack members or their end; record as root, or with OMPT");
	probed->missed_holds = missed;
	probed->has_asked_for_probes = false;
}

static void tick(void *state)
{
	struct probed_regions *probed = state;
	struct recording *recording = probed->regions->recording;
	const GPtrArray *modules = uprobes_modules(probed->uprobes);
	bool resumes_all, resumes_barriers;

	count_missed_holds(probed);
	g_hash_table_foreach_remove(probed->calls, is_forgotten, &recording->threads);
	g_hash_table_foreach_remove(probed->released, is_forgotten, &recording->threads);
	if (recording->closing_ns)
		return;
	resumes_all = pause_ends(&probed->all, recording_now(recording));
	resumes_barriers = pause_ends(&probed->barriers, recording_now(recording));
	if (resumes_all)
		forget_known_code(recording);
	for (guint i = 0; (resumes_all || resumes_barriers) && i < modules->len; i++)
		on_module(probed, modules->pdata[i]);
}

static void clear(void *state)
{
	struct probed_regions *probed = state;

	g_hash_table_destroy(probed->calls);
	g_hash_table_destroy(probed->late);
	g_hash_table_destroy(probed->released);
	g_free(probed);
}

void probed_regions_start(struct regions *regions, bool leaves_llvm)
{
	static const struct source hooks = {
		.on_event = on_event, .on_process = on_process, .tick = tick, .clear = clear
	};
	struct probed_regions *probed = g_new0(struct probed_regions, 1);

	probed->regions = regions;
	probed->uprobes = uprobes_new(regions->recording, &client, probed, NULL);
	probed->holds = holds_new(regions->recording, NULL, NULL);
	probed->calls = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	probed->late = g_hash_table_new(NULL, NULL);
	probed->released = g_hash_table_new(NULL, NULL);
	probed->leaves_llvm = leaves_llvm;
	sources_add(regions->recording, &hooks, probed);
}
