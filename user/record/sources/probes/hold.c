#include "record/sources/probes/hold.h"

#include <sys/mman.h>

#include "probe_events.h"
#include "record/sources/probes/traits.h"

#define PROGRAM "on_loader_change"
#define LOADER_HOOK "_dl_debug_state"

struct holds {
	struct recording *recording;
	const struct uprobes_client *client;
	volatile struct hold_gate *gate; /* NULL if it cannot be mapped; then holds run out */
	GHashTable *gated;		 /* pids whose loader is known to have the probe */
	GHashTable *awaited;		 /* pids with new code, to the ticks that it has waited */
	uint64_t unheld;
};

void holds_plan(struct attach_plan *plan)
{
	if (plan->settings.target_kind != TARGET_SYSTEM)
		plan_add_program(plan, PROGRAM);
}

struct holds *holds_new(struct recording *recording, const struct uprobes_client *client)
{
	struct holds *holds = g_new0(struct holds, 1);
	void *gate = mmap(NULL, sizeof(*holds->gate), PROT_READ | PROT_WRITE, MAP_SHARED,
			  keeper_map(recording->keeper, "hold_gates"), 0);

	holds->recording = recording;
	holds->client = client;
	holds->gate = gate == MAP_FAILED ? NULL : gate;
	holds->gated = g_hash_table_new(NULL, NULL);
	holds->awaited = g_hash_table_new(NULL, NULL);
	return holds;
}

void holds_free(struct holds *holds)
{
	if (!holds)
		return;
	if (holds->gate) {
		/* The probes stay on for a moment, with nobody to answer them. */
		holds->gate->released_ns = UINT64_MAX;
		munmap((void *)holds->gate, sizeof(*holds->gate));
	}
	g_hash_table_destroy(holds->gated);
	g_hash_table_destroy(holds->awaited);
	g_free(holds);
}

void holds_on_module(struct holds *holds, struct uprobes *uprobes, struct probed_module *module)
{
	struct probe probe = { .program = PROGRAM, .name = LOADER_HOOK, .counts_nothing = true };

	if (holds->recording->config->mode == MODE_SYSTEM || !path_is_loaders(module->path))
		return;
	probe.address = symtab_lookup(module->file, LOADER_HOOK).start;
	if (probe.address)
		uprobes_add(uprobes, module, &probe);
}

static void count_late(struct holds *holds, uint64_t count)
{
	if (count)
		recording_count_loss(holds->recording, holds->client->late_loss, (int64_t)count,
				     holds->client->late_detail);
}

void holds_on_late(struct holds *holds, pid_t pid)
{
	if (g_hash_table_contains(holds->gated, GINT_TO_POINTER(pid)))
		g_hash_table_insert(holds->awaited, GINT_TO_POINTER(pid), NULL);
	else
		count_late(holds, 1);
}

void holds_on_process(struct holds *holds, const struct process *process,
		      enum process_change change)
{
	gpointer pid = GINT_TO_POINTER(process->pid);

	if (change == PROCESS_LAUNCHED || change == PROCESS_FOUND)
		g_hash_table_add(holds->gated, pid);
	if (change == PROCESS_ENDED) {
		g_hash_table_remove(holds->gated, pid);
		count_late(holds, g_hash_table_remove(holds->awaited, pid));
	}
}

void holds_release(struct holds *holds, const struct event_header *event)
{
	if (holds->gate && holds->gate->released_ns < event->time_ns)
		holds->gate->released_ns = event->time_ns;
}

/* Events come in order of time, so the mappings before this one have their probes. */
void holds_on_event(struct holds *holds, const struct event_header *event)
{
	const struct thread *thread = thread_by_id(&holds->recording->threads, event->thread);

	if (event->subtype != PROBE_LOADER_HELD)
		return;
	if (thread) {
		g_hash_table_add(holds->gated, GINT_TO_POINTER(thread->process->pid));
		g_hash_table_remove(holds->awaited, GINT_TO_POINTER(thread->process->pid));
	}
	holds_release(holds, event);
}

void holds_tick(struct holds *holds)
{
	uint64_t unheld = holds->gate ? holds->gate->unheld : 0;
	GHashTableIter iterator;
	gpointer has_waited;

	count_late(holds, unheld - holds->unheld);
	holds->unheld = unheld;
	g_hash_table_iter_init(&iterator, holds->awaited);
	while (g_hash_table_iter_next(&iterator, NULL, &has_waited)) {
		if (has_waited || holds->recording->closing_ns) {
			count_late(holds, 1);
			g_hash_table_iter_remove(&iterator);
		} else {
			g_hash_table_iter_replace(&iterator, GINT_TO_POINTER(true));
		}
	}
}
