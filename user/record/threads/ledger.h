/* Turns a thread's running totals into the session's intervals. */
#pragma once

#include "record/core/recording.h"

/* Takes an EVENT_THREAD. */
void on_thread_event(struct recording *recording, const struct thread_event *event);

/* Whether a thread is gone whose end has not come, or not yet. */
bool has_vanished_threads(const struct recording *recording);

/* Call it after each snapshot. Ends the threads that are gone although no end was sent. */
void end_vanished_threads(struct recording *recording);
