/* Puts the events of many buffers in order of time. */
#pragma once

#include <linux/types.h>
#include <stddef.h>
#include <stdint.h>

#include "event.h"

struct event_queue;

typedef void event_handler(void *context, const struct event_header *event, size_t size);

struct event_queue *queue_new(void);
void queue_free(struct event_queue *queue);

/* Returns room for an event of that time, to be filled before the next call. */
struct event_header *queue_reserve(struct event_queue *queue, uint64_t time_ns, size_t size);
void queue_push(struct event_queue *queue, const struct event_header *event, size_t size);

/* Shows all that is queued, in no order, and keeps it. */
void queue_peek(const struct event_queue *queue, event_handler *look, void *context);

/* Hands over, oldest first, all from before `until_ns`. The handler must not add events. */
size_t queue_release(struct event_queue *queue, uint64_t until_ns, event_handler *handle,
		     void *context);
