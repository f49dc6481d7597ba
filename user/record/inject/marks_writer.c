#include "record/inject/marks_writer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/inject/segment.h"

/* Calls nest this deep: one, a signal handler's inside it, and another handler's inside that. */
#define LEVELS 3

/* The kernel zeroes this in the child of any kind of fork. */
struct image {
	uint64_t serial;
	int64_t clock_offset_ns;
	size_t highest_mapped; /* a chunk's index */
};

/* The place in a chunk is kept here, where no other process can change it. */
struct cursor {
	struct chunk_header *chunk;
	uint64_t serial;
	uint32_t image;
	uint32_t end;
};

static struct segment segment;
static struct arena_header *arena;
static struct image *image;
static bool counts_ticks;

THREAD_LOCAL struct cursor cursors[LEVELS];
THREAD_LOCAL unsigned int level;

static uint64_t next_serial(void)
{
	return __atomic_add_fetch(&arena->last_serial, 1, __ATOMIC_RELAXED);
}

static uint64_t current_image(void)
{
	uint64_t serial = __atomic_load_n(&image->serial, __ATOMIC_ACQUIRE);

	if (serial)
		return serial;
	if (!counts_ticks)
		__atomic_store_n(&image->clock_offset_ns, read_clock_offset(), __ATOMIC_RELAXED);
	__atomic_compare_exchange_n(&image->serial, &serial, next_serial(), false, __ATOMIC_RELEASE,
				    __ATOMIC_RELAXED);
	return __atomic_load_n(&image->serial, __ATOMIC_ACQUIRE);
}

/* Claims the lowest free chunk, so that little is ever attached. Returns its index, or 0. */
static size_t claim_chunk(void)
{
	for (size_t word = 0; word < segment.extents.total_bytes / CHUNK_BYTES / 64; word++) {
		uint64_t taken = __atomic_load_n(&arena->claimed[word], __ATOMIC_RELAXED);

		while (~taken) {
			unsigned int bit = (unsigned int)__builtin_ctzll(~taken);
			size_t index = word * 64 + bit;

			if (!segment_reach(&segment, extent_of(index * CHUNK_BYTES)))
				return 0;
			taken = __atomic_fetch_or(&arena->claimed[word], 1ULL << bit,
						  __ATOMIC_ACQUIRE);
			if (!(taken >> bit & 1) && !is_header_chunk(index))
				return index;
		}
	}
	return 0;
}

static __attribute__((noinline)) bool renew(struct cursor *cursor)
{
	int saved_errno = errno;
	uint64_t own_image = current_image();
	/* After a fork, the chunk is still the parent's. */
	bool has_filled = cursor->chunk && cursor->image == (uint32_t)own_image;
	size_t index;

	if (has_filled)
		__atomic_store_n(&cursor->chunk->is_sealed, 1, __ATOMIC_RELEASE);
	index = claim_chunk();
	cursor->chunk = index ? arena_chunk(&segment.extents, index) : NULL;
	if (has_filled && index > __atomic_load_n(&image->highest_mapped, __ATOMIC_RELAXED)) {
		/* One call costs less than a fault on each page. */
		madvise(cursor->chunk, CHUNK_BYTES, MADV_POPULATE_WRITE);
		__atomic_store_n(&image->highest_mapped, index, __ATOMIC_RELAXED);
	}
	errno = saved_errno;
	if (!cursor->chunk)
		return false;
	cursor->serial = next_serial();
	cursor->image = (uint32_t)own_image;
	cursor->end = sizeof(struct chunk_header);
	cursor->chunk->owner = (struct chunk_owner){ .serial = cursor->serial,
						     .image = own_image,
						     .code = (uintptr_t)renew,
						     .pid = getpid(),
						     .tid = gettid() };
	return true;
}

uint64_t writer_now(bool is_ordered)
{
	return counts_ticks ? read_ticks(is_ordered)
			    : (uint64_t)(clock_ns(CLOCK_MONOTONIC) - image->clock_offset_ns);
}

/* A call that may be caused by another thread's must not be dated before that one. */
static uint64_t date(const struct cursor *cursor, const struct mark_call *call)
{
	return writer_now(call->op > MARK_POP ||
			  (call->op == MARK_END && call->id / PLACES_A_CHUNK != cursor->serial));
}

/* Returns a number that no other call gets, or 0 if there is no room. */
static uint64_t append(struct cursor *cursor, const struct mark_call *call, const void *payload)
{
	unsigned int flags =
		call->flags | (call->domain ? STORES_DOMAIN : 0) | (call->id ? STORES_ID : 0);
	uint32_t bytes = call_bytes(flags, call->payload_bytes);
	struct mark_call *head;
	uint64_t number;
	__u64 *rest;

	if ((!cursor->chunk || cursor->end + bytes > CHUNK_BYTES ||
	     cursor->image != (uint32_t)__atomic_load_n(&image->serial, __ATOMIC_RELAXED)) &&
	    !renew(cursor))
		return 0;
	number = place_number(cursor->serial, cursor->end);
	head = (struct mark_call *)((char *)cursor->chunk + cursor->end);
	rest = (__u64 *)((char *)head + CALL_HEAD_BYTES);
	head->payload_bytes = call->payload_bytes;
	head->op = call->op;
	head->flags = (__u8)flags;
	head->number = call->number;
	if (call->domain)
		*rest++ = call->domain;
	if (call->id)
		*rest++ = call->id;
	if (payload)
		memcpy(rest, payload, call->payload_bytes);
	head->time_ns = date(cursor, call);
	cursor->end += bytes;
	__atomic_store_n(&cursor->chunk->end, cursor->end, __ATOMIC_RELEASE);
	return number;
}

uint64_t write_call(const struct mark_call *call, const void *payload)
{
	uint32_t phase = __atomic_load_n(&arena->phase, __ATOMIC_RELAXED);
	unsigned int own_level = level;
	uint64_t number = 0;

	if (phase != ARENA_RECORDING && (phase != ARENA_WAITING || call->op < MARK_HELLO))
		return UNWRITTEN_RANGE;
	if (own_level < LEVELS) {
		level = own_level + 1;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		number = append(&cursors[own_level], call, payload);
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		level = own_level;
	}
	if (number)
		return number;
	__atomic_add_fetch(&arena->dropped, 1, __ATOMIC_RELAXED);
	return UNWRITTEN_RANGE;
}

void write_range_end(uint64_t id, unsigned int flags)
{
	if (id > UNWRITTEN_RANGE)
		write_call(&(struct mark_call){ .op = MARK_END, .flags = flags, .id = id }, NULL);
}

void writer_connect(const char *variable)
{
	int saved_errno = errno;

	image = mmap(NULL, sizeof(*image), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (image != MAP_FAILED && madvise(image, sizeof(*image), MADV_WIPEONFORK) == 0)
		arena = segment_connect(&segment, variable);
	if (arena) {
		counts_ticks = arena->counts_ticks;
		write_call(&(struct mark_call){ .op = MARK_HELLO }, NULL);
	}
	errno = saved_errno;
}

bool writer_is_connected(void)
{
	return arena;
}

bool writer_is_recording(void)
{
	return __atomic_load_n(&arena->phase, __ATOMIC_RELAXED) == ARENA_RECORDING;
}
