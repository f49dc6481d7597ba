/*
 * Linked with unspool, in place of two of its functions. It keeps the waits and samples that a
 * recording takes in, and at the end plays them through a ring to the collector, again and again
 * and as fast as that takes them.
 */
#include <linux/bpf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/backends/bpf/ring.h"
#include "record/collector/stages.h"
#include "record/threads/dispatch.h"

#define RING_BYTES (2 << 20)
#define TIMES 5

void real_push(struct event_queue *queue, const struct event_header *event,
	       size_t size) __asm__("__real_queue_push");
void keep_and_push(struct event_queue *queue, const struct event_header *event,
		   size_t size) __asm__("__wrap_queue_push");
void replay(struct recording *recording) __asm__("__wrap_recording_finish");

static GPtrArray *stream; /* of GBytes */
static bool is_replaying;

void keep_and_push(struct event_queue *queue, const struct event_header *event, size_t size)
{
	if (!stream)
		stream = g_ptr_array_new();
	if (!is_replaying && (event->type == EVENT_OFF_CPU || event->type == EVENT_SAMPLE))
		g_ptr_array_add(stream, g_bytes_new(event, size));
	real_push(queue, event, size);
}

static const struct event_header *event_at(guint index)
{
	return g_bytes_get_data(stream->pdata[index], NULL);
}

static int compare_events(const void *left, const void *right)
{
	const struct event_header *a = g_bytes_get_data(*(GBytes *const *)left, NULL);
	const struct event_header *b = g_bytes_get_data(*(GBytes *const *)right, NULL);

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

/* Returns the room that it takes. */
static size_t put_event(char *at, guint index, uint64_t later_ns)
{
	const uint32_t size = (uint32_t)g_bytes_get_size(stream->pdata[index]);
	struct off_cpu_event *event = (void *)(at + BPF_RINGBUF_HDR_SZ);

	memcpy(at, &size, sizeof(size));
	memcpy(event, event_at(index), size);
	event->header.time_ns += later_ns;
	if (event->header.type == EVENT_OFF_CPU) {
		event->start_ns += later_ns;
		event->woken_ns += later_ns;
		event->end_ns += later_ns;
	}
	return (size + BPF_RINGBUF_HDR_SZ + 7) & ~7U;
}

/* Returns the time that the collector took. */
static int64_t play_once(struct recording *recording, uint64_t later_ns)
{
	g_autofree unsigned long *pages = g_malloc0(getpagesize() + 2 * (size_t)RING_BYTES);
	unsigned long consumed;
	struct bpf_ring ring = { .consumed = &consumed, .produced = pages, .size = RING_BYTES };
	struct error err;
	int64_t took_ns = 0;

	for (guint next = 0; next < stream->len;) {
		for (consumed = *pages = 0; next < stream->len && *pages < RING_BYTES; next++)
			*pages += put_event((char *)pages + getpagesize() + *pages, next, later_ns);
		took_ns -= clock_ns(CLOCK_MONOTONIC);
		bpf_ring_drain(&ring, recording->queue, UINT64_MAX);
		queue_release(recording->queue, UINT64_MAX, dispatch_event, recording);
		if (session_flush(recording->writer, &err))
			g_error("%s", err.message);
		took_ns += clock_ns(CLOCK_MONOTONIC);
	}
	return took_ns;
}

void replay(struct recording *recording)
{
	const int64_t losses = recording->losses;
	int64_t took_ns = 0, waits = 0;
	uint64_t length_ns;

	is_replaying = true;
	queue_release(recording->queue, UINT64_MAX, dispatch_event, recording);
	g_ptr_array_sort(stream, compare_events);
	length_ns = recording_now(recording) - recording->start_ns + NS_PER_S;
	for (uint64_t time = 1; time <= TIMES; time++)
		took_ns += play_once(recording, time * length_ns);
	for (guint i = 0; i < stream->len; i++)
		waits += event_at(i)->type == EVENT_OFF_CPU;
	printf("events=%u\ntook_ns=%ld\nwaits=%ld\nlost=%ld\nreplayed_from_ns=%ld\n",
	       TIMES * stream->len, took_ns, TIMES * waits, recording->losses - losses,
	       recording_time(recording, recording->start_ns + length_ns - NS_PER_S / 2));
	(void)fflush(stdout);
	stacks_flush(recording->stacks, true);
	_exit(session_close(recording->writer, &(struct error){ 0 }) != 0);
}
