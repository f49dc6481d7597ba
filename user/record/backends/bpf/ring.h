/*
 * Reads a BPF ring buffer. Unlike libbpf's reader, it reports a record that is still being written.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "record/core/queue.h"

struct bpf_ring {
	unsigned long *consumed;
	const unsigned long *produced; /* the data follows a page later */
	size_t size;
	uint64_t last_time_ns;
};

int bpf_ring_map(struct bpf_ring *ring, int map_fd, size_t size);
void bpf_ring_unmap(struct bpf_ring *ring);

/* Returns the time up to which it is complete: now_ns, unless a record is half written. */
uint64_t bpf_ring_drain(struct bpf_ring *ring, struct event_queue *queue, uint64_t now_ns);
