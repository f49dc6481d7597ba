#include "record/backends/bpf/ring.h"

#include <errno.h>
#include <glib.h>
#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel maps the data twice in a row, so that no record wraps. */
static size_t readable_bytes(const struct bpf_ring *ring)
{
	return (size_t)getpagesize() + 2 * ring->size;
}

int bpf_ring_map(struct bpf_ring *ring, int map_fd, size_t size)
{
	size_t page = (size_t)getpagesize();
	void *consumed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, map_fd, 0);
	void *produced;

	if (consumed == MAP_FAILED)
		return -errno;
	ring->size = size;
	produced = mmap(NULL, readable_bytes(ring), PROT_READ, MAP_SHARED, map_fd, (off_t)page);
	if (produced == MAP_FAILED) {
		munmap(consumed, page);
		return -ENOMEM;
	}
	ring->consumed = consumed;
	ring->produced = produced;
	return 0;
}

void bpf_ring_unmap(struct bpf_ring *ring)
{
	if (!ring->consumed)
		return;
	munmap(g_steal_pointer(&ring->consumed), (size_t)getpagesize());
	munmap((void *)ring->produced, readable_bytes(ring));
}

uint64_t bpf_ring_drain(struct bpf_ring *ring, struct event_queue *queue, uint64_t now_ns)
{
	const char *data = (const char *)ring->produced + getpagesize();
	unsigned long end = __atomic_load_n(ring->produced, __ATOMIC_ACQUIRE);
	unsigned long position = *ring->consumed;

	while (position < end) {
		const char *record = data + (position & (ring->size - 1));
		uint32_t word = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
		uint32_t size = word & ~(uint32_t)(BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT);
		const struct event_header *event = (const void *)(record + BPF_RINGBUF_HDR_SZ);

		if (word & BPF_RINGBUF_BUSY_BIT) {
			now_ns = MIN(now_ns, ring->last_time_ns);
			break;
		}
		if (!(word & BPF_RINGBUF_DISCARD_BIT) && size >= sizeof(*event)) {
			queue_push(queue, event, size);
			ring->last_time_ns = event->time_ns;
		}
		position += (size + BPF_RINGBUF_HDR_SZ + 7) & ~7U;
	}
	__atomic_store_n(ring->consumed, position, __ATOMIC_RELEASE);
	return now_ns;
}
