/* Turns a thread's running totals into the session's intervals. */
#pragma once

#include "record/core/recording.h"

/* Takes an EVENT_THREAD. */
void on_thread_event(struct recording *recording, const struct thread_event *event);

/*
 * Divides the time since the ledger's end between the phases, and moves the ledger on. The parts
 * are never negative and add up, although a snapshot can misjudge a wake-up that is in flight.
 */
void ledger_advance(struct ledger *ledger, const struct thread_event *event, uint64_t until_ns,
		    int64_t phase_ns[THREAD_PHASES]);

/* After each snapshot. Ends the threads that are gone without a word. */
void end_vanished_threads(struct recording *recording);
