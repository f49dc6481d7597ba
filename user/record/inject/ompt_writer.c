#include "record/inject/ompt_writer.h"

#include "record/inject/segment.h"

static struct segment segment;
static struct ompt_ring *first;
static int64_t clock_offset_ns;

bool ompt_writer_connect(void)
{
	if (!first)
		first = segment_connect(&segment, OMPT_RING_VARIABLE);
	clock_offset_ns = read_clock_offset();
	return first;
}

bool ompt_writer_is_recording(void)
{
	return __atomic_load_n(&first->is_recording, __ATOMIC_RELAXED);
}

unsigned int ompt_writer_depth(void)
{
	return __atomic_load_n(&first->depth, __ATOMIC_RELAXED);
}

uint64_t ompt_writer_now(void)
{
	return (uint64_t)(clock_ns(CLOCK_MONOTONIC) - clock_offset_ns);
}

/* A place in a ring. */
struct claim {
	struct ompt_ring *ring;
	size_t capacity;
	uint64_t at;
};

static bool claim_in(struct claim *claim, uint64_t length)
{
	struct ompt_ring *ring = claim->ring;

	claim->at = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);
	do {
		if ((int64_t)(claim->at + length - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE)) >
		    (int64_t)claim->capacity)
			return false;
	} while (!__atomic_compare_exchange_n(&ring->head, &claim->at, claim->at + length, true,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	return true;
}

static bool claim_words(struct claim *claim, uint64_t length)
{
	for (unsigned int extent = 0; (claim->ring = segment_reach(&segment, extent)); extent++) {
		claim->capacity = ompt_ring_words(&segment.extents, extent);
		if (claim_in(claim, length))
			return true;
	}
	return false;
}

static void put_words(const struct claim *claim, size_t offset, const void *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(&claim->ring->words[(claim->at + offset + i) % claim->capacity],
		       (const char *)words + i * sizeof(uint64_t), sizeof(uint64_t));
}

bool ompt_write(struct ompt_record record, const void *body, size_t body_words)
{
	uint64_t length = 1 + OMPT_WORDS(struct ompt_record) + body_words;
	struct claim claim;

	if (!ompt_writer_is_recording())
		return false;
	record.pid = getpid();
	record.tid = gettid();
	if (!claim_words(&claim, length)) {
		__atomic_add_fetch(&first->dropped, 1, __ATOMIC_RELAXED);
		return false;
	}
	put_words(&claim, 1, &record, OMPT_WORDS(struct ompt_record));
	put_words(&claim, 1 + OMPT_WORDS(struct ompt_record), body, body_words);
	__atomic_store_n(&claim.ring->words[claim.at % claim.capacity], OMPT_RECORD_TAG | length,
			 __ATOMIC_RELEASE);
	return true;
}
