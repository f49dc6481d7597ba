#include "record/core/source.h"

/* Runs the statement for each active source that has the function, as `each`. */
#define FOR_ACTIVE(instances, function)                                                          \
	for (const struct source_instance *each = (const void *)(instances)->data;               \
	     each <                                                                              \
	     (const struct source_instance *)(const void *)(instances)->data + (instances)->len; \
	     each++)                                                                             \
		if (each->is_active && each->source->function)

static gint compare_orders(gconstpointer a, gconstpointer b)
{
	return (*(const struct source *const *)a)->order -
	       (*(const struct source *const *)b)->order;
}

const struct source *const *sources_in_order(void)
{
	static GPtrArray *sorted;

	if (!sorted) {
		sorted = g_ptr_array_new();
		for (const struct source *const *entry = sources_begin; entry < sources_end;
		     entry++)
			g_ptr_array_add(sorted, (gpointer)*entry);
		g_ptr_array_sort(sorted, compare_orders);
		g_ptr_array_add(sorted, NULL);
	}
	return (const struct source *const *)sorted->pdata;
}

int sources_plan(GArray *instances, struct source_plan *plan, struct error *err)
{
	for (guint i = 0; i < instances->len; i++) {
		struct source_instance *each = &g_array_index(instances, struct source_instance, i);
		int rc = each->source->plan ? each->source->plan(each->state, plan, err)
					    : SOURCE_ACTIVE;

		if (rc < 0)
			return rc;
		each->is_active = rc == SOURCE_ACTIVE;
	}
	return 0;
}

int sources_start(struct recording *recording, struct error *err)
{
	int rc = 0;

	FOR_ACTIVE (recording->sources, start)
		rc = rc ? rc : each->source->start(each->state, recording, err);
	return rc;
}

int sources_ready(struct recording *recording, struct error *err)
{
	int rc = 0;

	FOR_ACTIVE (recording->sources, ready)
		rc = rc ? rc : each->source->ready(each->state, recording, err);
	return rc;
}

void sources_gather(struct recording *recording)
{
	FOR_ACTIVE (recording->sources, gather)
		each->source->gather(each->state, recording);
}

void sources_on_event(struct recording *recording, const struct event_header *event, size_t size)
{
	FOR_ACTIVE (recording->sources, on_event) {
		if (each->source->event_type == event->type)
			each->source->on_event(each->state, recording, event, size);
	}
}

void sources_on_process(struct recording *recording, struct process *process,
			struct process *parent, enum process_change change)
{
	FOR_ACTIVE (recording->sources, on_process)
		each->source->on_process(each->state, recording, process, parent, change);
}

void sources_on_mapping(struct recording *recording, struct process *process,
			const struct code_mapping *mapping)
{
	FOR_ACTIVE (recording->sources, on_mapping)
		each->source->on_mapping(each->state, recording, process, mapping);
}

bool sources_capture(struct recording *recording, uint64_t start_ns, uint64_t end_ns)
{
	FOR_ACTIVE (recording->sources, captures) {
		if (!each->source->captures(each->state, recording, start_ns, end_ns))
			return false;
	}
	return true;
}

int64_t sources_poll(struct recording *recording, int64_t longest_wait_ns)
{
	FOR_ACTIVE (recording->sources, poll) {
		int64_t wait_ns = each->source->poll(each->state, recording);

		if (wait_ns > 0)
			longest_wait_ns = MIN(longest_wait_ns, wait_ns);
	}
	return longest_wait_ns;
}

void sources_tick(struct recording *recording)
{
	FOR_ACTIVE (recording->sources, tick)
		each->source->tick(each->state, recording);
}

void sources_finish(struct recording *recording)
{
	FOR_ACTIVE (recording->sources, finish)
		each->source->finish(each->state, recording);
}

int sources_report(GArray *instances, sqlite3 *db, struct error *err)
{
	int rc = 0;

	FOR_ACTIVE (instances, report)
		rc = rc ? rc : each->source->report(each->state, db, err);
	return rc;
}

void sources_clear(GArray *instances)
{
	FOR_ACTIVE (instances, clear)
		each->source->clear(each->state);
}
