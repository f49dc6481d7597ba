#include "record/keeper/task_visits.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <string.h>

#include "thread_events.h"

static size_t value_size(const struct programs *programs, const char *map)
{
	return bpf_map__value_size(bpf_object__find_map_by_name(programs->object, map));
}

static int take_snapshots(const struct programs *programs, const struct bpf_program *program,
			  struct map_call *call, struct thread_event *events)
{
	g_autofree uint64_t *tasks = g_new(uint64_t, call->count);
	g_autofree void *threads = g_malloc_n(call->count, value_size(programs, "threads"));
	g_autofree void *result = g_malloc(value_size(programs, "snapshot_scratch"));
	uint32_t found;
	int rc;

	/* As an iterator does, so that the programs learn of their observer. */
	if (!call->position)
		program_run(program, 0);
	rc = map_call_make(programs_map_fd(programs, "threads"), call, tasks, threads);
	found = call->count;
	call->count = 0;
	for (uint32_t i = 0; i < found; i++) {
		if (program_run(program, tasks[i]) == 1 &&
		    bpf_map_lookup_elem(programs_map_fd(programs, "snapshot_scratch"),
					&(uint32_t){ 0 }, result) == 0)
			memcpy(&events[call->count++], result, sizeof(*events));
	}
	return rc;
}

int task_visits_serve(const struct programs *programs, enum task_iterator iterator,
		      struct map_call *call, int file)
{
	const struct bpf_program *program = programs_find(
		programs, iterator == ITERATOR_ADOPT ? "adopt_from_list" : "take_snapshot_of");
	g_autofree struct thread_event *events = NULL;
	int rc;

	if (!program || call->operation != MAP_READ_BATCH || call->key_size ||
	    call->value_size != sizeof(*events) || call->count > MAP_BATCH_MOST)
		return -EINVAL;
	if (iterator == ITERATOR_ADOPT) {
		call->count = 0;
		return program_run(program, 0) ?: -ENOENT;
	}
	events = g_new(struct thread_event, call->count);
	rc = take_snapshots(programs, program, call, events);
	return map_call_write(file, call, NULL, events) ? rc : -EIO;
}
