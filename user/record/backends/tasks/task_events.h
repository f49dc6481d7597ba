/* Perf events on the traced threads, which their children inherit. One buffer for each CPU. */
#pragma once

#include "record/core/recording.h"

struct task_events;

/* Watches the plan's processes and their descendants; a wrapped app, from its exec. */
int task_events_open(struct recording *recording, size_t ring_bytes, struct task_events **events,
		     struct error *err);
int task_events_add(struct recording *recording, struct task_events *events, pid_t tid,
		    struct error *err);
void task_events_drain(struct task_events *events, struct event_queue *queue);
void task_events_close(struct task_events *events);

/* The threads that were there first, as struct task_id. */
const GArray *task_events_first_threads(const struct task_events *events);

/* Which of the plan's events a sample with this id is of. */
unsigned int task_events_index(const struct task_events *events, uint64_t id);
