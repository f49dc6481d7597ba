#include "record/sources/arena/arena.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "record/launch/segment.h"
#include "record/sources/arena/images.h"
#include "record/sources/arena/tick_clock.h"

#define DEFAULT_MB 256
/* The times between polls, with calls coming and without. */
#define BUSY_POLL_NS (5 * NS_PER_MS)
#define IDLE_POLL_NS (50 * NS_PER_MS)
/* A chunk can be seen before the event of its thread's birth. */
#define OWNER_TIMEOUT_NS (300 * NS_PER_MS)
/* For clocks that differ between CPUs. A call from further in the future is not a real one. */
#define CLOCK_SLACK_NS (100 * NS_PER_MS)

/*
 * Each this many bytes of text count as one more call, so that one poll cannot overfill a segment.
 */
#define BYTES_PER_CALL 32

/* A chunk that is being read. All that is here was copied out once, and checked. */
struct reader {
	uint32_t index;
	struct chunk_owner owner;
	struct image *image; /* NULL until its owner is found */
	uint32_t thread_id;
	uint64_t seen_ns;
	uint32_t position, end;
	bool is_complete; /* nothing will come after `end` */
	bool is_corrupt;
	bool is_overdue;       /* its owner is waited for no longer */
	struct mark_call next; /* at `position`, if that is before `end` */
};

struct arena {
	char *setting; /* for the app's environment */
	struct extents extents;
	struct arena_header *shared;
	size_t chunk_count;
	struct consumer consumer;
	struct images images;
	struct tick_clock ticks; /* zeroed unless calls are dated so */
	GArray *readers;
	uint64_t *is_read;  /* a bit for each chunk that has a reader */
	GPtrArray *waiting; /* a heap of the readers with a call to give, earliest first */
	uint64_t looked_ns;
	uint64_t dropped;
	bool is_finishing, is_dropping;
};

/* The collector attaches all of it, and must itself fit under `ulimit -v`. */
static size_t default_megabytes(void)
{
	struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };

	getrlimit(RLIMIT_AS, &limit);
	return CLAMP(limit.rlim_cur / 16 >> 20, ARENA_STEP_MB, DEFAULT_MB);
}

int arena_create(size_t megabytes, const char *variable, const struct account *app_account,
		 struct arena **created, struct error *err)
{
	size_t bytes = (megabytes ?: default_megabytes()) / ARENA_STEP_MB * ARENA_STEP_MB << 20;
	char *setting = NULL;
	struct extents extents;
	int rc = extents_create(&extents, bytes, app_account, variable, &setting);
	struct arena *arena;

	if (rc)
		return fail(err, rc,
			    "cannot share memory with the app: %s; lower --marks-buffer-size, or "
			    "raise the limits that `ipcs -l` shows",
			    strerror(-rc));
	*created = arena = g_new0(struct arena, 1);
	arena->setting = setting;
	arena->extents = extents;
	arena->shared = extents.at[0];
	if (ticks_are_reliable()) {
		arena->shared->counts_ticks = true;
		tick_clock_init(&arena->ticks);
	}
	arena->chunk_count = bytes / CHUNK_BYTES;
	arena->readers = g_array_new(false, false, sizeof(struct reader));
	arena->is_read = g_new0(uint64_t, arena->chunk_count / 64);
	for (unsigned int i = 0; i < extent_count(&extents); i++) {
		size_t header = extent_start(i) / CHUNK_BYTES;

		arena->is_read[header / 64] |= 1ULL << header % 64;
		arena->shared->claimed[header / 64] = arena->is_read[header / 64];
	}
	arena->waiting = g_ptr_array_new();
	return 0;
}

char *arena_variable(const struct arena *arena)
{
	return g_strdup(arena->setting);
}

void arena_start(struct arena *arena, const struct consumer *consumer)
{
	arena->consumer = *consumer;
	images_init(&arena->images, &arena->consumer);
	if (arena->ticks.anchors)
		tick_clock_advance(&arena->ticks, &consumer->recording->clocks);
}

void arena_open(struct arena *arena)
{
	__atomic_store_n(&arena->shared->phase, ARENA_RECORDING, __ATOMIC_RELAXED);
}

static void copy_out(const struct arena *arena, const struct reader *reader, uint32_t offset,
		     void *copy, size_t size)
{
	memcpy(copy, (const char *)arena_chunk(&arena->extents, reader->index) + offset, size);
	/* Or the compiler might read the original again, after the copy was checked. */
	__asm__ volatile("" ::: "memory");
}

static void mark_corrupt(struct arena *arena, struct reader *reader)
{
	arena->consumer.faults[FAULT_CORRUPT]++;
	reader->is_corrupt = true;
	reader->end = reader->position;
}

static bool is_plausible(const struct arena *arena, const struct mark_call *call, uint32_t left)
{
	return call->op >= MARK_INSTANT && call->op <= MARK_BAD_DESCRIPTOR &&
	       call->payload_bytes <= MAX_MARK_TEXT &&
	       call_bytes(call->flags, call->payload_bytes) <= left &&
	       call->time_ns <= arena->looked_ns + CLOCK_SLACK_NS &&
	       (call->op >= MARK_HELLO ||
		call->time_ns + CLOCK_SLACK_NS >= arena->consumer.recording->start_ns);
}

uint64_t arena_time(struct arena *arena, uint64_t app_time)
{
	return arena->ticks.anchors ? tick_clock_to_ns(&arena->ticks, app_time) : app_time;
}

/* Reads the head of the next call. Returns whether there is one. */
static bool peek(struct arena *arena, struct reader *reader)
{
	struct mark_call *call = &reader->next;
	uint32_t left = reader->end - reader->position;

	if (left >= CALL_HEAD_BYTES) {
		copy_out(arena, reader, reader->position, call, CALL_HEAD_BYTES);
		call->time_ns = arena_time(arena, call->time_ns);
		if (is_plausible(arena, call, left))
			return true;
	}
	if (left)
		mark_corrupt(arena, reader);
	return false;
}

static void read_rest(const struct arena *arena, struct reader *reader, char *payload)
{
	struct mark_call *call = &reader->next;
	uint32_t payload_at = reader->position + payload_offset(call->flags);

	call->domain = call->id = 0;
	if (call->flags & STORES_DOMAIN)
		copy_out(arena, reader, reader->position + CALL_HEAD_BYTES, &call->domain, 8);
	if (call->flags & STORES_ID)
		copy_out(arena, reader, payload_at - 8, &call->id, 8);
	if (call->op == MARK_START)
		call->id = place_number(reader->owner.serial, reader->position);
	copy_out(arena, reader, payload_at, payload, call->payload_bytes);
	payload[call->payload_bytes] = '\0';
	reader->position += call_bytes(call->flags, call->payload_bytes);
}

static void find_new_chunks(struct arena *arena)
{
	for (size_t word = 0; word < arena->chunk_count / 64; word++) {
		uint64_t fresh = __atomic_load_n(&arena->shared->claimed[word], __ATOMIC_RELAXED) &
				 ~arena->is_read[word];

		for (; fresh; fresh &= fresh - 1) {
			unsigned int bit = (unsigned int)__builtin_ctzll(fresh);
			struct reader reader = { .index = word * 64 + bit,
						 .seen_ns =
							 recording_now(arena->consumer.recording),
						 .position = sizeof(struct chunk_header),
						 .end = sizeof(struct chunk_header) };

			if (!__atomic_load_n(&arena_chunk(&arena->extents, reader.index)->end,
					     __ATOMIC_ACQUIRE))
				continue;
			copy_out(arena, &reader, 0, &reader.owner, sizeof(reader.owner));
			arena->is_read[word] |= 1ULL << bit;
			g_array_append_val(arena->readers, reader);
		}
	}
}

static bool has_exited(const struct arena *arena, const struct reader *reader)
{
	const struct thread *thread =
		thread_by_id(&arena->consumer.recording->threads, reader->thread_id);

	return reader->image && (!thread || thread->has_exited);
}

/* Judged by the time of the previous poll, since the events up to then have been handled. */
static bool is_overdue(const struct arena *arena, const struct reader *reader)
{
	return arena->is_finishing || arena->looked_ns > reader->seen_ns + OWNER_TIMEOUT_NS;
}

static void refresh_reader(struct arena *arena, struct reader *reader)
{
	struct chunk_header *chunk = arena_chunk(&arena->extents, reader->index);
	uint32_t end;

	if (!reader->image) {
		reader->is_overdue = is_overdue(arena, reader);
		reader->image = images_find(&arena->images, &reader->owner, reader->is_overdue,
					    &reader->thread_id);
		if (reader->image)
			reader->image->chunks++;
	}
	if (reader->is_complete)
		return;
	reader->is_complete =
		__atomic_load_n(&chunk->is_sealed, __ATOMIC_ACQUIRE) || has_exited(arena, reader);
	if (reader->is_corrupt)
		return;
	end = __atomic_load_n(&chunk->end, __ATOMIC_ACQUIRE);
	if (end < reader->end || end > CHUNK_BYTES)
		mark_corrupt(arena, reader);
	else
		reader->end = end;
}

static bool is_before(const struct reader *a, const struct reader *b)
{
	if (a->next.time_ns != b->next.time_ns)
		return a->next.time_ns < b->next.time_ns;
	return a->owner.serial < b->owner.serial;
}

static void sift_down(GPtrArray *heap, guint at)
{
	for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
		gpointer parent = heap->pdata[at];

		child += child + 1 < heap->len &&
			 is_before(heap->pdata[child + 1], heap->pdata[child]);
		if (!is_before(heap->pdata[child], parent))
			return;
		heap->pdata[at] = heap->pdata[child];
		heap->pdata[child] = parent;
	}
}

static void order_readers(struct arena *arena)
{
	find_new_chunks(arena);
	for (guint i = 0; i < arena->readers->len; i++)
		refresh_reader(arena, &g_array_index(arena->readers, struct reader, i));
	if (arena->ticks.anchors)
		tick_clock_advance(&arena->ticks, &arena->consumer.recording->clocks);
	arena->looked_ns = recording_now(arena->consumer.recording);
	g_ptr_array_set_size(arena->waiting, 0);
	for (guint i = 0; i < arena->readers->len; i++) {
		struct reader *reader = &g_array_index(arena->readers, struct reader, i);

		if (peek(arena, reader))
			g_ptr_array_add(arena->waiting, reader);
	}
	for (guint i = arena->waiting->len / 2; i > 0; i--)
		sift_down(arena->waiting, i - 1);
}

static void deliver_call(struct arena *arena, struct reader *reader)
{
	const struct mark_call *call = &reader->next;
	char payload[MAX_MARK_TEXT + 1];

	read_rest(arena, reader, payload);
	if (call->op == MARK_HELLO)
		arena->images.hellos++;
	else if (arena->is_dropping)
		arena->consumer.faults[FAULT_UNWRITTEN]++;
	else
		arena->consumer.take(arena->consumer.state,
				     reader->image ? reader->image->client : NULL,
				     reader->thread_id, call, payload);
}

static void free_finished_chunks(struct arena *arena)
{
	for (guint i = arena->readers->len; i > 0; i--) {
		const struct reader *reader = &g_array_index(arena->readers, struct reader, i - 1);
		struct chunk_header *chunk = arena_chunk(&arena->extents, reader->index);
		uint64_t others = ~(1ULL << reader->index % 64);

		if (!reader->is_complete || reader->position < reader->end)
			continue;
		if (reader->image)
			reader->image->chunks--;
		chunk->end = chunk->is_sealed = 0;
		arena->is_read[reader->index / 64] &= others;
		__atomic_fetch_and(&arena->shared->claimed[reader->index / 64], others,
				   __ATOMIC_RELEASE);
		g_array_remove_index_fast(arena->readers, i - 1);
	}
}

static bool awaits_owner(const struct arena *arena, const struct reader *reader)
{
	return !reader->image && !reader->is_overdue &&
	       reader->next.time_ns >= arena->consumer.recording->start_ns;
}

/*
 * A range's start is written before its end is dated. So among calls dated before this poll began,
 * no end is read before its start, whichever threads made them.
 */
size_t arena_read(struct arena *arena, uint64_t until_ns, size_t most)
{
	GPtrArray *heap = arena->waiting;
	size_t count = 0;

	order_readers(arena);
	for (; heap->len && count < most; count++) {
		struct reader *first = heap->pdata[0];

		if (first->next.time_ns > until_ns || awaits_owner(arena, first))
			break;
		count += first->next.payload_bytes / BYTES_PER_CALL;
		deliver_call(arena, first);
		if (!peek(arena, first))
			g_ptr_array_remove_index_fast(heap, 0);
		sift_down(heap, 0);
	}
	free_finished_chunks(arena);
	return MIN(count, most);
}

int64_t arena_poll(struct arena *arena)
{
	size_t count = arena_read(arena, recording_now(arena->consumer.recording), CALLS_PER_POLL);

	return count == CALLS_PER_POLL ? 1 : count ? BUSY_POLL_NS : IDLE_POLL_NS;
}

void arena_tick(struct arena *arena)
{
	uint64_t dropped = __atomic_load_n(&arena->shared->dropped, __ATOMIC_RELAXED);

	/* More dropped calls than nanoseconds since boot can only come from a stray write. */
	if (dropped - arena->dropped > recording_now(arena->consumer.recording) ||
	    __atomic_load_n(&arena->shared->phase, __ATOMIC_RELAXED) != ARENA_RECORDING)
		arena->consumer.faults[FAULT_CORRUPT]++;
	else
		arena->consumer.faults[FAULT_DROPPED] += (int64_t)(dropped - arena->dropped);
	arena->dropped = dropped;
	__atomic_store_n(&arena->shared->phase, ARENA_RECORDING, __ATOMIC_RELAXED);
	/* A process that has just ended may have chunks that nobody has looked at. */
	arena_read(arena, 0, 0);
	images_retire(&arena->images, false);
}

void arena_finish(struct arena *arena)
{
	const struct recording *recording = arena->consumer.recording;
	struct images *images = &arena->images;

	__atomic_store_n(&arena->shared->phase, ARENA_CLOSED, __ATOMIC_RELAXED);
	arena->is_finishing = true;
	/* No segment can begin now, so under a limit this one must not grow without bound. */
	while (arena_read(arena, recording->closing_ns, CALLS_PER_POLL) == CALLS_PER_POLL)
		arena->is_dropping = session_is_limited(recording->writer) &&
				     session_segment_is_full(recording->writer);
	images_retire(images, true);
	if (!arena->dropped && arena->consumer.connects_at_load)
		arena->consumer.faults[FAULT_UNREACHED] += MAX(images->loads - images->hellos, 0);
	/* The app may run on, and keep the segment; the pages need not stay. */
	for (unsigned int i = 0; i < extent_count(&arena->extents); i++)
		madvise((char *)arena->extents.at[i] + CHUNK_BYTES,
			extent_bytes(&arena->extents, i) - CHUNK_BYTES, MADV_REMOVE);
}

void arena_free(struct arena *arena)
{
	images_clear(&arena->images);
	tick_clock_clear(&arena->ticks);
	extents_clear(&arena->extents);
	g_array_unref(arena->readers);
	g_ptr_array_unref(arena->waiting);
	g_free(arena->is_read);
	g_free(arena->setting);
	g_free(arena);
}
