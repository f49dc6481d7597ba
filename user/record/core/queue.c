#include "record/core/queue.h"

#include <glib.h>
#include <string.h>

#include "base/time_sort.h"

struct entry {
	uint64_t time_ns;
	uint32_t offset;
	uint32_t size;
};

struct event_queue {
	GArray *entries;
	GByteArray *bytes;
	GByteArray *spare; /* scratch space for compacting `bytes` */
};

struct event_queue *queue_new(void)
{
	struct event_queue *queue = g_new(struct event_queue, 1);

	queue->entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
	queue->bytes = g_byte_array_new();
	queue->spare = g_byte_array_new();
	return queue;
}

void queue_free(struct event_queue *queue)
{
	if (!queue)
		return;
	g_array_unref(queue->entries);
	g_byte_array_unref(queue->bytes);
	g_byte_array_unref(queue->spare);
	g_free(queue);
}

static uint32_t allot(GByteArray *bytes, size_t size)
{
	uint32_t offset = bytes->len;

	g_byte_array_set_size(bytes, offset + (guint)((size + 7) & ~(size_t)7));
	return offset;
}

struct event_header *queue_reserve(struct event_queue *queue, uint64_t time_ns, size_t size)
{
	struct entry entry = { time_ns, allot(queue->bytes, size), (uint32_t)size };

	g_array_append_val(queue->entries, entry);
	return (struct event_header *)(queue->bytes->data + entry.offset);
}

void queue_push(struct event_queue *queue, const struct event_header *event, size_t size)
{
	memcpy(queue_reserve(queue, event->time_ns, size), event, size);
}

void queue_peek(const struct event_queue *queue, event_handler *look, void *context)
{
	for (guint i = 0; i < queue->entries->len; i++) {
		const struct entry *entry = &g_array_index(queue->entries, struct entry, i);

		look(context, (const struct event_header *)(queue->bytes->data + entry->offset),
		     entry->size);
	}
}

static void keep_from(struct event_queue *queue, guint first)
{
	g_array_remove_range(queue->entries, 0, first);
	g_byte_array_set_size(queue->spare, 0);
	for (guint i = 0; i < queue->entries->len; i++) {
		struct entry *entry = &g_array_index(queue->entries, struct entry, i);
		uint32_t offset = allot(queue->spare, entry->size);

		memcpy(queue->spare->data + offset, queue->bytes->data + entry->offset,
		       entry->size);
		entry->offset = offset;
	}
	g_byte_array_set_size(queue->bytes, 0);
	g_byte_array_append(queue->bytes, queue->spare->data, queue->spare->len);
}

size_t queue_release(struct event_queue *queue, uint64_t until_ns, event_handler *handle,
		     void *context)
{
	guint done = 0;

	/* The sort is stable, so events of one instant keep their buffer's order. */
	sort_by_time(queue->entries);
	for (; done < queue->entries->len; done++) {
		const struct entry *entry = &g_array_index(queue->entries, struct entry, done);

		if (entry->time_ns >= until_ns)
			break;
		handle(context, (const struct event_header *)(queue->bytes->data + entry->offset),
		       entry->size);
	}
	keep_from(queue, done);
	return done;
}
