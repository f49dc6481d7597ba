#include "record/sources/openmp/tool.h"

#include <errno.h>

#include "base/clock.h"
#include "probe_events.h"
#include "record/inject/ompt_ring.h"
#include "record/launch/injected_library.h"
#include "record/launch/ompt_offer.h"
#include "record/launch/segment.h"
#include "record/launch/startup.h"

#define BUSY_POLL_NS (20 * NS_PER_MS)
/* A writer that has claimed words and not filled them for this long was killed. */
#define STALL_NS NS_PER_S
#define RECORD_WORDS (1 + OMPT_WORDS(struct ompt_record))

struct tool_event {
	struct event_header header;
	struct ompt_record record;
	uint64_t body[];
};

struct ring_reader {
	struct ompt_ring *ring;
	size_t capacity;
	uint64_t tail;
	uint64_t stalled_ns; /* since when the word at the tail has been empty; else 0 */
};

struct tool_regions {
	struct regions *regions;
	struct extents extents;
	struct ring_reader readers[MAX_EXTENTS];
	int64_t unusable;
};

static bool has_value(const struct source_plan *plan, const char *variable)
{
	const char *value = startup_variable(plan->config->environment, variable);

	return value && *value;
}

int tool_regions_plan(struct source_plan *plan, struct tool_regions **made, struct error *err)
{
	const char *permission = startup_variable(plan->config->environment, "OMP_TOOL");
	g_autofree char *library = NULL;
	struct tool_regions tool = { 0 };
	char *setting = NULL;
	int rc;

	if (has_value(plan, OMPT_TOOL_VARIABLE))
		return fail(err, -EBUSY, "OMP_TOOL_LIBRARIES names another tool; unset it");
	if (permission && g_ascii_strcasecmp(permission, "disabled") == 0)
		return fail(err, -EPERM, "OMP_TOOL is disabled; unset it");
	rc = injected_library_find(OMPT_LIBRARY, plan->app_account, &library, err);
	if (rc)
		return rc;
	rc = extents_create(&tool.extents, OMPT_SHARED_BYTES, plan->app_account, OMPT_RING_VARIABLE,
			    &setting);
	if (rc)
		return fail(
			err, -ENOMEM,
			"cannot share memory with the app: %s; raise the limits that `ipcs -l` shows",
			g_strerror(-rc));
	for (unsigned int i = 0; i < extent_count(&tool.extents); i++)
		tool.readers[i] =
			(struct ring_reader){ .ring = tool.extents.at[i],
					      .capacity = ompt_ring_words(&tool.extents, i) };
	g_ptr_array_add(plan->config->environment, setting);
	g_ptr_array_add(plan->config->environment,
			g_strconcat(OMPT_TOOL_VARIABLE "=", library, NULL));
	*made = g_memdup2(&tool, sizeof(tool));
	return 0;
}

void tool_regions_free(struct tool_regions *tool)
{
	extents_clear(&tool->extents);
	g_free(tool);
}

static uint64_t take_word(struct ring_reader *reader)
{
	return __atomic_exchange_n(&reader->ring->words[reader->tail++ % reader->capacity], 0,
				   __ATOMIC_RELAXED);
}

static void take_record(struct tool_regions *tool, struct ring_reader *reader, size_t length)
{
	struct recording *recording = tool->regions->recording;
	size_t size = sizeof(struct event_header) + (length - 1) * sizeof(uint64_t);
	g_autofree struct tool_event *event = g_malloc0(size);

	take_word(reader);
	for (size_t i = 0; i < length - 1; i++)
		memcpy((char *)&event->record + i * sizeof(uint64_t),
		       &(uint64_t){ take_word(reader) }, sizeof(uint64_t));
	event->header.type = EVENT_PROBE;
	event->header.subtype = PROBE_OMPT;
	event->header.time_ns =
		CLAMP(event->record.time_ns, recording->start_ns, recording_now(recording));
	queue_push(recording->queue, &event->header, size);
}

/* Whether to skip a word that begins no record: it is garbage, or its writer is gone. */
static bool gives_up_on(const struct recording *recording, struct ring_reader *reader,
			uint64_t word)
{
	if (!reader->stalled_ns)
		reader->stalled_ns = recording_now(recording);
	return word || recording->closing_ns ||
	       recording_now(recording) - reader->stalled_ns > STALL_NS;
}

static void drain(struct tool_regions *tool, struct ring_reader *reader)
{
	uint64_t head = __atomic_load_n(&reader->ring->head, __ATOMIC_RELAXED);
	bool is_skipping = false;

	if (head - reader->tail > reader->capacity) {
		tool->unusable++;
		reader->tail = head;
	}
	while (reader->tail != head) {
		uint64_t word = __atomic_load_n(
			&reader->ring->words[reader->tail % reader->capacity], __ATOMIC_ACQUIRE);
		uint64_t length = word ^ OMPT_RECORD_TAG;

		if (length >= RECORD_WORDS && length <= RECORD_WORDS + OMPT_MAX_BODY_WORDS &&
		    length <= head - reader->tail) {
			take_record(tool, reader, length);
			reader->stalled_ns = 0;
			is_skipping = false;
		} else if (is_skipping || gives_up_on(tool->regions->recording, reader, word)) {
			take_word(reader);
			tool->unusable += !is_skipping;
			reader->stalled_ns = 0;
			is_skipping = true;
		} else {
			break;
		}
	}
	__atomic_store_n(&reader->ring->tail, reader->tail, __ATOMIC_RELEASE);
}

static void gather(void *state)
{
	struct tool_regions *tool = state;

	for (unsigned int i = 0; i < extent_count(&tool->extents); i++)
		drain(tool, &tool->readers[i]);
}

static int64_t poll_ring(void *state)
{
	const struct tool_regions *tool = state;

	return tool->readers[0].tail ? BUSY_POLL_NS : 0;
}

static struct thread *thread_in(const struct process *process, const struct ompt_record *record)
{
	const struct thread *leader = process ? thread_by_inner_tid(process, record->pid) : NULL;

	return leader && leader->tid == process->pid ? thread_by_inner_tid(process, record->tid)
						     : NULL;
}

/* The numbers are those of the app's own PID namespace. */
static struct thread *writer_of(const struct threads *threads, const struct ompt_record *record)
{
	struct thread *thread = thread_in(process_by_pid(threads, record->pid), record);
	GHashTableIter iterator;
	gpointer process;

	g_hash_table_iter_init(&iterator, threads->processes);
	while (!thread && g_hash_table_iter_next(&iterator, NULL, &process))
		thread = thread_in(process, record);
	return thread;
}

static struct region *find_region(const struct regions *regions, const struct thread *thread,
				  const struct ompt_record *record)
{
	for (guint i = regions->open->len; i-- > 0;) {
		struct region *region = regions->open->pdata[i];

		if (region->process_id == thread->process->id && region->key[0] == record->region)
			return region;
	}
	return NULL;
}

static void open_region(struct regions *regions, const struct thread *thread,
			const struct tool_event *event, size_t count)
{
	g_autofree uint64_t *addresses = g_new(uint64_t, count);
	struct region *region =
		regions_open(regions, thread, event->header.time_ns, event->record.site - 1);

	for (size_t i = 0; i < count; i++)
		addresses[i] = event->body[i] - 1;
	region->key[0] = event->record.region;
	region->stack_id = stacks_resolve_addresses(regions->recording->stacks,
						    thread->process->pid, addresses, count);
}

static void close_region(struct regions *regions, struct region *region,
			 const struct thread *opener, const struct tool_event *event,
			 size_t body_words)
{
	const struct ompt_arrival *arrivals = (const void *)event->body;

	for (size_t i = 0; i < body_words / OMPT_WORDS(struct ompt_arrival); i++) {
		const struct thread *thread =
			thread_by_inner_tid(opener->process, (pid_t)arrivals[i].tid);
		struct region_member *member = thread ? region_member(region, thread->id) : NULL;

		if (!member)
			continue;
		member->arrival_ns = arrivals[i].time_ns;
		member->waited_ns = arrivals[i].waited_ns;
	}
	regions_close(regions, region, event->header.time_ns, true);
}

static void take_event(struct tool_regions *tool, const struct event_header *header, size_t size)
{
	const struct tool_event *event = (const void *)header;
	const struct thread *thread = writer_of(&tool->regions->recording->threads, &event->record);
	struct region *region = thread ? find_region(tool->regions, thread, &event->record) : NULL;
	size_t body_words = (size - sizeof(*event)) / sizeof(uint64_t);

	if (!thread) {
		tool->unusable++;
	} else if (!thread_was_recorded_at(thread, header->time_ns)) {
		return;
	} else if (event->record.kind == OMPT_OPENED) {
		if (region)
			regions_close(tool->regions, region, header->time_ns, false);
		open_region(tool->regions, thread, event, body_words);
	} else if (event->record.kind == OMPT_ENTERED && region) {
		region_enter(region, thread->id, header->time_ns);
	} else if (event->record.kind == OMPT_CLOSED && region) {
		close_region(tool->regions, region, thread, event, body_words);
	} else if (event->record.kind == OMPT_UNLISTED && body_words == 2) {
		regions_write_unlisted(tool->regions, thread, header->time_ns,
				       event->record.site - 1, (uint32_t)event->body[0],
				       (int64_t)MIN(event->body[1], header->time_ns));
	}
}

static bool on_event(void *state, const struct event_header *event, size_t size)
{
	if (event->type != EVENT_PROBE || event->subtype != PROBE_OMPT)
		return false;
	take_event(state, event, size);
	return true;
}

static void finish(void *state)
{
	struct tool_regions *tool = state;
	struct recording *recording = tool->regions->recording;
	uint32_t dropped =
		(uint32_t)__atomic_load_n(&tool->readers[0].ring->dropped, __ATOMIC_RELAXED);

	__atomic_store_n(&tool->readers[0].ring->is_recording, 0, __ATOMIC_RELAXED);
	if (dropped)
		recording_count_loss(
			recording, "openmp_dropped", dropped,
			"the OMPT tool's buffer was full, so regions or their members are "
			"missing; give the collector more CPU time, or the app a higher `ulimit -v`");
	if (tool->unusable)
		recording_count_loss(
			recording, "openmp_unusable", tool->unusable,
			"records of the OMPT tool were damaged, or came from a thread that is "
			"not traced, so regions may be missing");
}

void tool_regions_start(struct tool_regions *tool, struct regions *regions)
{
	static const struct source hooks = {
		.gather = gather, .on_event = on_event, .poll = poll_ring, .finish = finish
	};

	injected_library_try(regions->recording, OMPT_LIBRARY);
	tool->regions = regions;
	tool->readers[0].ring->depth = (uint32_t)regions->recording->config->depth;
	__atomic_store_n(&tool->readers[0].ring->is_recording, 1, __ATOMIC_RELEASE);
	sources_add(regions->recording, &hooks, tool);
}
