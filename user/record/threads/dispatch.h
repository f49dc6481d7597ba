/* Takes each event to whatever handles it. docs/developing.md says in what order they come. */
#pragma once

#include "record/core/recording.h"

/* Gathers the events that have come, and dispatches those before which nothing is missing. */
void recording_drain(struct recording *recording);

typedef bool ends_check(struct recording *recording, const void *context);

/*
 * A thread can be reaped a moment before it leaves the CPU. This drains while such ends are due, up
 * to one limit of time for all calls.
 */
void recording_await_ends(struct recording *recording, ends_check *are_due, const void *context);

/* The context is the recording. An event that nothing takes is counted as a loss. */
event_handler dispatch_event;
