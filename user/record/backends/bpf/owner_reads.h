/* Reads the owners of the locks that threads are blocked on, where the snapshot cannot. */
#pragma once

#include "record/core/recording.h"
#include "thread_events.h"

/* Corrects the owner in each event that wants it, and has a new one reported next time. */
void read_owners(struct recording *recording, struct thread_event *events, size_t count);
