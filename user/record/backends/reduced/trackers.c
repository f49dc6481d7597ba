#include "record/backends/reduced/trackers.h"

#include "record/threads/ledger.h"

void trackers_init(struct thread_trackers *trackers)
{
	*trackers = (struct thread_trackers){ .by_tid = g_hash_table_new_full(NULL, NULL, NULL,
									      g_free) };
}

void trackers_clear(struct thread_trackers *trackers)
{
	g_clear_pointer(&trackers->by_tid, g_hash_table_destroy);
}

struct thread_tracker *tracker_by_tid(const struct thread_trackers *trackers, uint32_t tid)
{
	return g_hash_table_lookup(trackers->by_tid, GUINT_TO_POINTER(tid));
}

struct thread_tracker *tracker_begin(struct recording *recording, struct thread_trackers *trackers,
				     const struct thread_identity *identity,
				     enum thread_phase phase)
{
	struct thread_tracker *tracker = g_new0(struct thread_tracker, 1);
	struct thread_event *totals = &tracker->totals;

	totals->header = (struct event_header){ .time_ns = identity->start_ns,
						.thread = ++trackers->last_serial,
						.type = EVENT_THREAD,
						.subtype = THREAD_BORN };
	totals->identity = *identity;
	totals->since_ns = identity->start_ns;
	totals->phase = phase;
	totals->reason = (struct wait_reason){ .syscall = NO_SYSCALL, .call_class = CLASS_SYSCALL };
	task_read_affinity((pid_t)identity->tid, totals->allowed_cpus);
	g_hash_table_insert(trackers->by_tid, GUINT_TO_POINTER(identity->tid), tracker);
	on_thread_event(recording, totals);
	return tracker;
}

void tracker_enter(struct thread_tracker *tracker, enum thread_phase phase, uint64_t time_ns)
{
	struct thread_event *totals = &tracker->totals;

	time_ns = MAX(time_ns, totals->since_ns);
	totals->phase_ns[totals->phase] += time_ns - totals->since_ns;
	totals->since_ns = time_ns;
	totals->phase = phase;
}

void tracker_note_cpu(struct thread_tracker *tracker, uint32_t cpu)
{
	tracker->totals.migrations += tracker->has_run && cpu != tracker->last_cpu;
	tracker->totals.used_cpus[cpu / 64 % CPU_MASK_WORDS] |= UINT64_C(1) << (cpu % 64);
	tracker->last_cpu = cpu;
	tracker->has_run = true;
}

void tracker_report(struct recording *recording, struct thread_tracker *tracker, uint64_t time_ns)
{
	struct thread_event *totals = &tracker->totals;

	task_read_affinity((pid_t)totals->identity.tid, totals->allowed_cpus);
	totals->header.subtype = THREAD_SNAPSHOT;
	totals->header.time_ns = MAX(time_ns, totals->since_ns);
	on_thread_event(recording, totals);
}

void tracker_end(struct recording *recording, struct thread_trackers *trackers,
		 struct thread_tracker *tracker, uint64_t time_ns)
{
	tracker_enter(tracker, PHASE_RUNNING, time_ns);
	tracker->totals.header.subtype = THREAD_ENDED;
	on_thread_event(recording, &tracker->totals);
	g_hash_table_remove(trackers->by_tid, GUINT_TO_POINTER(tracker->totals.identity.tid));
}
