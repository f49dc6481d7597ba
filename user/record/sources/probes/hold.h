/* The collector's side of holding a thread in a probe until further probes are in place. */
#pragma once

#include "record/core/source.h"

/* Holds a thread in the dynamic loader after each dlopen. */
#define LOADER_PROGRAM "on_loader_change"

struct holds;

void holds_plan(struct attach_plan *plan);

/*
 * It is freed with the sources. `late_loss` is the row of `losses` that counts the processes that
 * could run code before its probes; it may be NULL.
 */
struct holds *holds_new(struct recording *recording, const char *late_loss,
			const char *late_detail);

/* The process got probes after mapping their code. It is late unless it turns out to be held. */
void holds_on_late(struct holds *holds, pid_t pid);

/* Lets the thread go that sent this event. */
void holds_release(struct holds *holds, const struct event_header *event);

/* How many threads have gone on without their release so far, for whichever source. */
uint64_t holds_missed(const struct holds *holds);
