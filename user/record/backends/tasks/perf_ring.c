#include "record/backends/tasks/perf_ring.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int perf_ring_map(struct perf_ring *ring, int fd, int cpu, size_t size)
{
	size_t page = (size_t)getpagesize();

	*ring = (struct perf_ring){ .fd = fd, .cpu = (uint16_t)cpu };
	for (size = MAX(size, page); size >= page; size /= 2) {
		void *base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (base != MAP_FAILED) {
			ring->control = base;
			ring->size = size;
			return 0;
		}
	}
	return -errno;
}

void perf_ring_close(struct perf_ring *ring)
{
	if (ring->control)
		munmap(g_steal_pointer(&ring->control), (size_t)getpagesize() + ring->size);
	close(ring->fd);
}

static void copy_out(const struct perf_ring *ring, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)ring->control + getpagesize();
	size_t offset = position & (ring->size - 1);
	size_t first = MIN(size, ring->size - offset);

	memcpy(to, data + offset, first);
	memcpy((char *)to + first, data, size - first);
}

/* A sample has its time after the pid and tid; any other record has it last, but for the id. */
static size_t time_offset(const struct perf_ring *ring, const struct perf_event_header *header)
{
	return header->type == PERF_RECORD_SAMPLE
		       ? sizeof(*header) + sizeof(uint64_t)
		       : header->size - (1 + ring->has_ids) * sizeof(uint64_t);
}

void perf_ring_drain(struct perf_ring *ring, struct event_queue *queue)
{
	uint64_t end = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	uint64_t position = ring->control->data_tail;

	while (position < end) {
		struct perf_event_header header;
		struct event_header *event;
		uint64_t time_ns;

		copy_out(ring, position, &header, sizeof(header));
		if (header.size < sizeof(header) + sizeof(time_ns))
			break;
		copy_out(ring, position + time_offset(ring, &header), &time_ns, sizeof(time_ns));
		event = queue_reserve(queue, time_ns, sizeof(*event) + header.size);
		*event = (struct event_header){ .time_ns = time_ns,
						.type = EVENT_PERF_RECORD,
						.subtype = ring->cpu };
		copy_out(ring, position, event + 1, header.size);
		position += header.size;
	}
	__atomic_store_n(&ring->control->data_tail, end, __ATOMIC_RELEASE);
}
