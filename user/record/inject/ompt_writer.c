#include "record/inject/ompt_writer.h"

#include "record/inject/segment.h"

static struct ompt_ring *ring;
static int64_t clock_offset_ns;

bool ompt_writer_connect(void)
{
	size_t size = 0;
	struct ompt_ring *shared = segment_attach(OMPT_RING_VARIABLE, &size);

	if (size >= sizeof(*ring))
		ring = shared;
	clock_offset_ns = read_clock_offset();
	return ring;
}

bool ompt_writer_is_recording(void)
{
	return __atomic_load_n(&ring->is_recording, __ATOMIC_RELAXED);
}

unsigned int ompt_writer_depth(void)
{
	return __atomic_load_n(&ring->depth, __ATOMIC_RELAXED);
}

uint64_t ompt_writer_now(void)
{
	return (uint64_t)(clock_ns(CLOCK_MONOTONIC) - clock_offset_ns);
}

static void put_words(uint64_t at, const void *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memcpy(&ring->words[(at + i) % OMPT_RING_WORDS],
		       (const char *)words + i * sizeof(uint64_t), sizeof(uint64_t));
}

bool ompt_write(struct ompt_record record, const void *body, size_t body_words)
{
	uint64_t length = 1 + OMPT_WORDS(struct ompt_record) + body_words;
	uint64_t at = __atomic_load_n(&ring->head, __ATOMIC_RELAXED);

	if (!ompt_writer_is_recording())
		return false;
	record.pid = getpid();
	record.tid = gettid();
	do {
		if ((int64_t)(at + length - __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE)) >
		    OMPT_RING_WORDS) {
			__atomic_add_fetch(&ring->dropped, 1, __ATOMIC_RELAXED);
			return false;
		}
	} while (!__atomic_compare_exchange_n(&ring->head, &at, at + length, true, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
	put_words(at + 1, &record, OMPT_WORDS(struct ompt_record));
	put_words(at + 1 + OMPT_WORDS(struct ompt_record), body, body_words);
	__atomic_store_n(&ring->words[at % OMPT_RING_WORDS], OMPT_RECORD_TAG | length,
			 __ATOMIC_RELEASE);
	return true;
}
