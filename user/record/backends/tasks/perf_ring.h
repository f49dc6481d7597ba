/* Reads the buffer of a perf event whose records are stamped with their time. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include "record/core/queue.h"

struct perf_ring {
	int fd;
	uint16_t cpu;
	bool has_ids; /* its records end in the id of their event */
	struct perf_event_mmap_page *control;
	size_t size;
};

/* Takes over fd. The buffer is smaller than asked for if the limit on locked memory demands it. */
int perf_ring_map(struct perf_ring *ring, int fd, int cpu, size_t size);
void perf_ring_close(struct perf_ring *ring);

/* Queues each record after the header of an EVENT_PERF_RECORD, whose subtype is the CPU. */
void perf_ring_drain(struct perf_ring *ring, struct event_queue *queue);
