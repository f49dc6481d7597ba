/* Reads the buffer of a perf event that was opened with perf_ask_for_mappings. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>

#include "collect/queue.h"

struct perf_ring {
	int fd;
	struct perf_event_mmap_page *control;
	size_t size;
};

/* Takes over fd. The buffer is smaller than asked for if the limit on locked memory demands it. */
int perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_close(struct perf_ring *ring);

/* Queues each record as an EVENT_PERF_RECORD: an event_header, then the record as perf wrote it. */
void perf_ring_drain(struct perf_ring *ring, struct event_queue *queue);
