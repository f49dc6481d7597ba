#include "record/sources/probes/hold.h"

#include <sys/mman.h>

#include "probe_events.h"

struct holds {
	struct recording *recording;
	const char *late_loss, *late_detail;
	volatile struct hold_gate *gate; /* NULL if it cannot be mapped; then holds run out */
	GHashTable *gated;		 /* pids whose loader is known to have the probe */
	GHashTable *awaited;		 /* pids with new code, to the ticks that it has waited */
	uint64_t unheld;
};

void holds_plan(struct attach_plan *plan)
{
	if (plan->settings.target_kind != TARGET_SYSTEM)
		plan_add_program(plan, LOADER_PROGRAM);
}

static void count_late(struct holds *holds, uint64_t count)
{
	if (count && holds->late_loss)
		recording_count_loss(holds->recording, holds->late_loss, (int64_t)count,
				     holds->late_detail);
}

void holds_on_late(struct holds *holds, pid_t pid)
{
	if (g_hash_table_contains(holds->gated, GINT_TO_POINTER(pid)))
		g_hash_table_insert(holds->awaited, GINT_TO_POINTER(pid), NULL);
	else
		count_late(holds, 1);
}

static void on_process(void *state, struct process *process, struct process *parent G_GNUC_UNUSED,
		       enum process_change change)
{
	struct holds *holds = state;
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
static bool on_event(void *state, const struct event_header *event, size_t size G_GNUC_UNUSED)
{
	struct holds *holds = state;
	const struct thread *thread;

	if (event->type != EVENT_PROBE || event->subtype != PROBE_LOADER_HELD)
		return false;
	thread = thread_by_id(&holds->recording->threads, event->thread);
	if (thread) {
		g_hash_table_add(holds->gated, GINT_TO_POINTER(thread->process->pid));
		g_hash_table_remove(holds->awaited, GINT_TO_POINTER(thread->process->pid));
	}
	holds_release(holds, event);
	return true;
}

uint64_t holds_missed(const struct holds *holds)
{
	return holds->gate ? holds->gate->unheld : 0;
}

static void tick(void *state)
{
	struct holds *holds = state;
	uint64_t unheld = holds_missed(holds);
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

/* The probes stay on for a moment more, and nobody will answer them. */
static void release_all(void *state)
{
	holds_release(state, &(struct event_header){ .time_ns = UINT64_MAX });
}

static void clear(void *state)
{
	struct holds *holds = state;

	release_all(holds);
	if (holds->gate)
		munmap((void *)holds->gate, sizeof(*holds->gate));
	g_hash_table_destroy(holds->gated);
	g_hash_table_destroy(holds->awaited);
	g_free(holds);
}

struct holds *holds_new(struct recording *recording, const char *late_loss, const char *late_detail)
{
	static const struct source hooks = { .on_event = on_event,
					     .on_process = on_process,
					     .tick = tick,
					     .finish = release_all,
					     .clear = clear };
	struct holds *holds = g_new0(struct holds, 1);
	void *gate = mmap(NULL, sizeof(*holds->gate), PROT_READ | PROT_WRITE, MAP_SHARED,
			  keeper_map(recording->keeper, "hold_gates"), 0);

	holds->recording = recording;
	holds->late_loss = late_loss;
	holds->late_detail = late_detail;
	holds->gate = gate == MAP_FAILED ? NULL : gate;
	holds->gated = g_hash_table_new(NULL, NULL);
	holds->awaited = g_hash_table_new(NULL, NULL);
	sources_add(recording, &hooks, holds);
	return holds;
}
