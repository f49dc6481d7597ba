/* Without BPF, the collector itself keeps each thread's totals, in the form that BPF would send. */
#pragma once

#include "record/backends/tasks/proc_tasks.h"
#include "record/core/recording.h"

struct thread_tracker {
	struct thread_event totals;
	uint32_t last_cpu;
	bool has_run;
	uint32_t wait_segment;	  /* in which its wait was examined, or 0 */
	uint64_t scheduler_ns[2]; /* /proc's running and runnable time at the last look */
	uint64_t scheduler_switches;
	unsigned int seen_in; /* the last listing that had it */
};

struct thread_trackers {
	GHashTable *by_tid;
	uint32_t last_serial;
};

void trackers_init(struct thread_trackers *trackers);
void trackers_clear(struct thread_trackers *trackers);
struct thread_tracker *tracker_by_tid(const struct thread_trackers *trackers, uint32_t tid);

/* Tells the recording of a thread, which begins at identity->start_ns. */
struct thread_tracker *tracker_begin(struct recording *recording, struct thread_trackers *trackers,
				     const struct thread_identity *identity,
				     enum thread_phase phase);

/* Adds the time since the last change to the phase that it was in. */
void tracker_enter(struct thread_tracker *tracker, enum thread_phase phase, uint64_t time_ns);
void tracker_note_cpu(struct thread_tracker *tracker, uint32_t cpu);

void tracker_report(struct recording *recording, struct thread_tracker *tracker, uint64_t time_ns);

/* Tells the recording of its end, and frees it. */
void tracker_end(struct recording *recording, struct thread_trackers *trackers,
		 struct thread_tracker *tracker, uint64_t time_ns);
