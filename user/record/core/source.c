#include "record/core/source.h"

struct active_source {
	const struct source *source;
	void *state;
	struct active_source *next;
};

/* Runs the statement for each active source that has the function, as `each`. */
#define FOR_ACTIVE(recording, function)                                                        \
	for (const struct active_source *each = (recording)->sources; each; each = each->next) \
		if (each->source->function)

static void insert(struct active_source **place, const struct source *source, void *state)
{
	const struct active_source added = { source, state, *place };

	*place = g_memdup2(&added, sizeof(added));
}

void sources_add(struct recording *recording, const struct source *hooks, void *state)
{
	insert(&recording->sources, hooks, state);
}

int sources_plan(struct recording *recording, const GArray *instances, struct source_plan *plan,
		 struct error *err)
{
	struct active_source **end = &recording->sources;

	for (guint i = 0; i < instances->len; i++) {
		const struct source_instance *each =
			&g_array_index(instances, struct source_instance, i);
		int rc = each->source->plan ? each->source->plan(each->state, plan, err)
					    : SOURCE_ACTIVE;

		if (rc < 0)
			return rc;
		if (rc == SOURCE_ACTIVE) {
			insert(end, each->source, each->state);
			end = &(*end)->next;
		}
	}
	return 0;
}

void sources_start(struct recording *recording)
{
	FOR_ACTIVE (recording, start)
		each->source->start(each->state, recording);
}

void sources_ready(struct recording *recording)
{
	FOR_ACTIVE (recording, ready)
		each->source->ready(each->state);
}

void sources_gather(struct recording *recording)
{
	FOR_ACTIVE (recording, gather)
		each->source->gather(each->state);
}

void sources_on_process(struct recording *recording, struct process *process,
			struct process *parent, enum process_change change)
{
	FOR_ACTIVE (recording, on_process)
		each->source->on_process(each->state, process, parent, change);
}

void sources_on_mapping(struct recording *recording, struct process *process,
			const struct code_mapping *mapping)
{
	FOR_ACTIVE (recording, on_mapping)
		each->source->on_mapping(each->state, process, mapping);
}

void sources_tick(struct recording *recording)
{
	FOR_ACTIVE (recording, tick)
		each->source->tick(each->state);
}

void sources_finish(struct recording *recording)
{
	FOR_ACTIVE (recording, finish)
		each->source->finish(each->state);
}

bool sources_on_event(struct recording *recording, const struct event_header *event, size_t size)
{
	bool is_taken = false;

	FOR_ACTIVE (recording, on_event)
		is_taken |= each->source->on_event(each->state, event, size);
	return is_taken;
}

bool sources_capture(struct recording *recording, uint64_t start_ns, uint64_t end_ns)
{
	FOR_ACTIVE (recording, captures) {
		if (!each->source->captures(each->state, start_ns, end_ns))
			return false;
	}
	return true;
}

int64_t sources_poll(struct recording *recording, int64_t longest_wait_ns)
{
	FOR_ACTIVE (recording, poll) {
		int64_t wait_ns = each->source->poll(each->state);

		if (wait_ns > 0)
			longest_wait_ns = MIN(longest_wait_ns, wait_ns);
	}
	return longest_wait_ns;
}

void sources_clear(struct recording *recording)
{
	while (recording->sources) {
		g_autofree struct active_source *first = recording->sources;

		recording->sources = first->next;
		if (first->source->clear)
			first->source->clear(first->state);
	}
}

void *sources_state(const struct recording *recording, const struct source *source)
{
	const struct active_source *each = recording->sources;

	while (each && each->source != source)
		each = each->next;
	return each ? each->state : NULL;
}
