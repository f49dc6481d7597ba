#include "record/threads/ledger.h"

#include <errno.h>
#include <signal.h>

#include "base/each.h"
#include "record/threads/lifecycle.h"
#include "record/threads/records.h"
#include "record/threads/waits.h"

/* A thread that a snapshot misses may only have its end still queued, so allow several. */
#define SNAPSHOTS_UNTIL_VANISHED 4

static void totals_until(const struct thread_event *event, uint64_t until_ns,
			 uint64_t totals[THREAD_PHASES])
{
	uint64_t since_ns = MIN(event->since_ns, until_ns);
	uint32_t phase = event->phase % THREAD_PHASES;

	for (int i = 0; i < THREAD_PHASES; i++)
		totals[i] = event->phase_ns[i];
	if (is_woken(event) && event->woken_ns < until_ns) {
		totals[PHASE_WAITING] += event->woken_ns - since_ns;
		since_ns = event->woken_ns;
		phase = PHASE_RUNNABLE;
	}
	totals[phase] += until_ns - since_ns;
}

/*
 * Divides the time since the ledger's end between the phases, and moves the ledger on. A snapshot
 * can misjudge a switch or a wake-up that is in flight, so the parts are clamped to be positive and
 * to add up. Returns how far that leaves the ledger from the thread's own totals.
 */
static uint64_t advance(struct ledger *ledger, const struct thread_event *event, uint64_t until_ns,
			int64_t phase_ns[THREAD_PHASES])
{
	int64_t left_ns = (int64_t)(until_ns - ledger->until_ns);
	uint64_t totals[THREAD_PHASES];
	uint64_t error_ns = 0;

	totals_until(event, until_ns, totals);
	for (int i = 0; i < THREAD_PHASES; i++) {
		int64_t gained_ns = (int64_t)(totals[i] - ledger->phase_ns[i]);

		phase_ns[i] = i == THREAD_PHASES - 1 ? left_ns : CLAMP(gained_ns, 0, left_ns);
		error_ns += (uint64_t)ABS(gained_ns - phase_ns[i]);
		left_ns -= phase_ns[i];
		ledger->phase_ns[i] += (uint64_t)phase_ns[i];
	}
	ledger->interval_ns = ledger->until_ns;
	ledger->until_ns = until_ns;
	return error_ns;
}

static int64_t gain(uint64_t *written, uint64_t total)
{
	int64_t gained = (int64_t)(total - *written);

	*written = total;
	return gained;
}

static void write_interval(struct recording *recording, struct thread *thread,
			   const struct thread_event *event, uint64_t until_ns)
{
	struct ledger *ledger = &thread->ledger;
	int64_t phase_ns[THREAD_PHASES];
	uint64_t error_ns;
	struct thread_time_record record = {
		.thread_id = thread->id,
		.start_ns = recording_time(recording, ledger->until_ns),
		.end_ns = recording_time(recording, until_ns),
		.switches = gain(&ledger->switches, event->switches),
		.preemptions = gain(&ledger->preemptions, event->preemptions),
		.migrations = gain(&ledger->migrations, event->migrations),
		.minor_faults = gain(&ledger->minor_faults, event->minor_faults),
		.major_faults = gain(&ledger->major_faults, event->major_faults),
	};

	if (!recording->backend->counts_switch_kinds)
		record.preemptions = record.migrations = RECORD_NULL;
	if (!recording->backend->counts_faults)
		record.minor_faults = record.major_faults = RECORD_NULL;
	error_ns = advance(ledger, event, until_ns, phase_ns);
	/* An error stays until a later interval has room to make up for it, and counts once. */
	if (error_ns > ledger->clamped_ns)
		recording->threads.clamped_ns += (uint64_t)gain(&ledger->clamped_ns, error_ns);
	record.running_ns = phase_ns[PHASE_RUNNING];
	record.runnable_ns = phase_ns[PHASE_RUNNABLE];
	record.waiting_ns = phase_ns[PHASE_WAITING];
	session_write(recording->writer, &thread_time_record_type, &record);
	waits_write_totals(recording, thread, record.start_ns);
}

void on_thread_event(struct recording *recording, const struct thread_event *event)
{
	bool has_exited = event->header.subtype == THREAD_ENDED;
	bool is_last = !has_exited && recording->closing_ns;
	uint64_t until_ns = has_exited ? event->since_ns : event->header.time_ns;
	struct thread *thread;

	if (recording->closing_ns && event->identity.start_ns > recording->closing_ns)
		return;
	thread = threads_update(recording, event);
	if (thread->end_ns || event->header.subtype == THREAD_BORN)
		return;

	thread->missed_snapshots = 0;
	until_ns = MAX(until_ns, thread->ledger.until_ns);
	thread_note_cpus(thread, event);
	thread_note_cgroups(thread, &event->cgroups);
	waits_take_totals(thread, event);
	if (!has_exited)
		waits_on_snapshot(recording, thread, event, is_last);
	write_interval(recording, thread, event, until_ns);
	if (has_exited || is_last)
		thread_end(recording, thread, until_ns, has_exited, event->identity.is_replaced);
}

static bool is_gone_unseen(const struct thread *thread)
{
	return !thread->end_ns && kill(thread->tid, 0) && errno == ESRCH;
}

static void end_if_vanished(struct recording *recording, struct thread *thread)
{
	struct ledger *ledger = &thread->ledger;
	int64_t last_ns = recording_time(recording, ledger->until_ns);

	if ((++thread->missed_snapshots < SNAPSHOTS_UNTIL_VANISHED && !recording->closing_ns) ||
	    !is_gone_unseen(thread))
		return;
	/* A thread is in the session only if it has an interval. */
	if (!ledger->interval_ns) {
		ledger->interval_ns = ledger->until_ns;
		session_write(recording->writer, &thread_time_record_type,
			      &(struct thread_time_record){ .thread_id = thread->id,
							    .start_ns = last_ns,
							    .end_ns = last_ns });
	}
	thread_end(recording, thread, ledger->until_ns, true, false);
	recording_count_loss(
		recording, "unseen_ends", 1,
		"the kernel skipped a hook, so these threads lack up to their last half second; record with no other BPF tracer running");
}

bool has_vanished_threads(const struct recording *recording)
{
	FOR_EACH_VALUE (const struct thread, thread, recording->threads.by_id) {
		if (is_gone_unseen(thread))
			return true;
	}
	return false;
}

void end_vanished_threads(struct recording *recording)
{
	FOR_EACH_VALUE (struct thread, thread, recording->threads.by_id)
		end_if_vanished(recording, thread);
}
