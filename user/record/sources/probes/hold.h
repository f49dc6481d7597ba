/* The collector's side of holding a thread in a probe until further probes are in place. */
#pragma once

#include "record/sources/probes/uprobes.h"

struct holds;

void holds_plan(struct attach_plan *plan);

/* A process that could run code before its probes is counted under the client's late_loss. */
struct holds *holds_new(struct recording *recording, const struct uprobes_client *client);
void holds_free(struct holds *holds);

/* From the client's on_module: if this is the dynamic loader, it will wait after each dlopen. */
void holds_on_module(struct holds *holds, struct uprobes *uprobes, struct probed_module *module);

/* From the client's on_late. The process is late unless it turns out to have been held. */
void holds_on_late(struct holds *holds, pid_t pid);

/* From the source's functions of the same names. */
void holds_on_process(struct holds *holds, const struct process *process,
		      enum process_change change);
void holds_on_event(struct holds *holds, const struct event_header *event);
void holds_tick(struct holds *holds);

/* Lets the thread go that sent this event. */
void holds_release(struct holds *holds, const struct event_header *event);
