/* Writes waits: those listed or sampled, those still going on, and the totals of all. */
#pragma once

#include "record/core/recording.h"

/* Whether the wait is over, although the thread has not run since. */
static inline bool is_woken(const struct thread_event *event)
{
	return event->phase == PHASE_WAITING && event->woken_ns > event->since_ns;
}

void on_off_cpu_event(struct recording *recording, struct thread *thread,
		      const struct off_cpu_event *event);
void on_wait_slot_event(struct thread *thread, const struct wait_slot_event *event);

/* Adds one wait that the kernel's totals lack to those not yet written. */
void waits_add(struct thread *thread, const struct wait_reason *reason, uint64_t wait_ns,
	       bool is_short);

/* Notes what the totals have gained, for waits_write_totals. */
void waits_take_totals(struct thread *thread, const struct thread_event *event);
void waits_write_totals(struct recording *recording, struct thread *thread, int64_t interval_ns);

/* Writes the wait that a snapshot found the thread in. */
void waits_on_snapshot(struct recording *recording, struct thread *thread,
		       const struct thread_event *event, bool is_last);
