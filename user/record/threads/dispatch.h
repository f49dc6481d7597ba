/* Takes each event to whatever handles it. docs/developing.md says in what order they come. */
#pragma once

#include "record/core/recording.h"

/* Gathers the events that have come, and dispatches those before which nothing is missing. */
void recording_drain(struct recording *recording);

/*
 * A thread can be reaped a moment before it leaves the CPU. This gives its end that moment, and
 * drains. Returns false once the recording has waited long enough, over all calls.
 */
bool recording_await_ends(struct recording *recording);

/* The context is the recording. An event that nothing takes is counted as a loss. */
event_handler dispatch_event;
