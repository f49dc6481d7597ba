/* The reduced mode: perf's samples, with copies of the stack, and its switch records. */
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/each.h"
#include "record/backends/reduced/perf_waits.h"
#include "record/backends/reduced/stack_copies.h"
#include "record/backends/tasks/task_events.h"
#include "record/threads/dispatch.h"
#include "record/threads/lifecycle.h"

/* An ordinary user may lock this much on each CPU; more comes out of `ulimit -l`. */
#define FREE_RING_BYTES ((size_t)512 * 1024)
#define SPARE_LOCKED_BYTES ((size_t)4 << 20)
#define POLL_NS (50 * NS_PER_MS)
#define LONG_WAIT_NS (20 * NS_PER_MS)

struct perf_state {
	struct task_events *events;
	struct thread_trackers trackers;
	uint64_t gathered_ns;
	bool awaits_launch;
};

static void on_fork(struct recording *recording, struct perf_state *state,
		    const struct perf_task *record, uint64_t time_ns)
{
	const struct thread_tracker *creator = tracker_by_tid(&state->trackers, record->parent_tid);
	struct thread_tracker *former = tracker_by_tid(&state->trackers, record->tid);
	struct thread_identity identity;
	struct thread_identity seen;
	struct thread_tracker *tracker;

	if (!creator)
		return;
	if (former)
		tracker_end(recording, &state->trackers, former, time_ns);
	identity = creator->totals.identity;
	identity.tid = record->tid;
	identity.inner_tid =
		task_read_identity((struct task_id){ (pid_t)record->pid, (pid_t)record->tid },
				   &seen)
			? seen.inner_tid
			: record->tid;
	identity.creator = creator->totals.header.thread;
	identity.is_forked = record->pid != identity.pid;
	identity.start_ns = time_ns;
	if (identity.is_forked) {
		identity.ppid = identity.pid;
		identity.pid = record->pid;
		identity.process_start = time_ns;
		memcpy(identity.process_name, identity.name, THREAD_NAME_BYTES);
	}
	tracker = tracker_begin(recording, &state->trackers, &identity, PHASE_RUNNABLE);
	if (!tracker->totals.allowed_cpus[0])
		memcpy(tracker->totals.allowed_cpus, creator->totals.allowed_cpus,
		       sizeof(tracker->totals.allowed_cpus));
}

/* A thread that execs takes its leader's tid, after the end of all the others. */
static struct thread_tracker *renumber(struct recording *recording, struct perf_state *state,
				       uint32_t pid, uint64_t time_ns)
{
	FOR_EACH_VALUE (struct thread_tracker, former, state->trackers.by_tid) {
		struct thread_identity identity = former->totals.identity;

		if (identity.pid != pid)
			continue;
		identity.tid = identity.inner_tid = pid;
		identity.start_ns = time_ns;
		former->totals.identity.is_replaced = true;
		tracker_end(recording, &state->trackers, former, time_ns);
		return tracker_begin(recording, &state->trackers, &identity, PHASE_RUNNING);
	}
	return NULL;
}

static struct thread_tracker *begin_app(struct recording *recording, struct perf_state *state,
					uint64_t time_ns)
{
	g_autofree char *line = g_strjoinv(" ", recording->config->app);
	struct thread_identity identity = { .pid = (__u32)recording->app_pid,
					    .tid = (__u32)recording->app_pid,
					    .inner_tid = (__u32)recording->app_pid,
					    .ppid = (__u32)getpid(),
					    .process_start = time_ns,
					    .start_ns = time_ns };
	struct process *process = process_by_pid(&recording->threads, recording->app_pid);

	state->awaits_launch = false;
	process_note_exec(recording, process, line, strlen(line), false);
	return tracker_begin(recording, &state->trackers, &identity, PHASE_RUNNING);
}

static void on_name(struct recording *recording, struct perf_state *state,
		    const struct perf_name *record, uint64_t time_ns)
{
	struct thread_tracker *tracker = tracker_by_tid(&state->trackers, record->tid);
	bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	struct process *process = process_by_pid(&recording->threads, (pid_t)record->pid);

	if (is_exec && state->awaits_launch && (pid_t)record->pid == recording->app_pid) {
		tracker = begin_app(recording, state, time_ns);
	} else if (is_exec && process) {
		tracker = tracker ? tracker : renumber(recording, state, record->pid, time_ns);
		process_read_cmdline(recording, process);
	}
	if (!tracker)
		return;
	g_strlcpy(tracker->totals.identity.name, record->name, THREAD_NAME_BYTES);
	if (record->pid != record->tid)
		return;
	FOR_EACH_VALUE (struct thread_tracker, each, state->trackers.by_tid) {
		if (each->totals.identity.pid == record->pid)
			g_strlcpy(each->totals.identity.process_name, record->name,
				  THREAD_NAME_BYTES);
	}
}

/* Any record that a thread makes shows that it runs, even if its switch was lost. */
static void note_running(struct recording *recording, struct thread_tracker *tracker, uint32_t cpu,
			 uint64_t time_ns)
{
	if (tracker->totals.phase != PHASE_RUNNING) {
		perf_off_cpu_end(recording, tracker, cpu, time_ns);
		tracker_enter(tracker, PHASE_RUNNING, time_ns);
	}
	tracker_note_cpu(tracker, cpu);
}

static void on_switch(struct thread_tracker *tracker, const struct perf_switch *record)
{
	if (!(record->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
		return;
	tracker->totals.switches++;
	if (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) {
		tracker->totals.preemptions++;
		tracker_enter(tracker, PHASE_RUNNABLE, record->time_ns);
	} else {
		perf_wait_begin(tracker, record->time_ns);
	}
}

static void on_sample(struct recording *recording, const struct thread_tracker *tracker,
		      const struct perf_sample *record, uint32_t cpu)
{
	const struct perf_state *state = recording->backend_state;
	struct sample_event event = { .header = { .time_ns = record->time_ns,
						  .thread = tracker->totals.header.thread,
						  .type = EVENT_SAMPLE },
				      .stack_key = (__u64)stack_of_sample(recording, record),
				      .cpu = cpu };

	event.header.subtype = (__u16)task_events_index(state->events, record->id);
	dispatch_event(recording, &event.header, sizeof(event));
}

static void on_perf_record(struct recording *recording, const struct event_header *event)
{
	struct perf_state *state = recording->backend_state;
	const struct perf_event_header *record = (const void *)(event + 1);
	uint32_t cpu = event->subtype;
	struct thread_tracker *tracker;

	if (record->type == PERF_RECORD_FORK) {
		on_fork(recording, state, (const void *)record, event->time_ns);
	} else if (record->type == PERF_RECORD_COMM) {
		on_name(recording, state, (const void *)record, event->time_ns);
	} else if (record->type == PERF_RECORD_EXIT) {
		tracker = tracker_by_tid(&state->trackers, ((const struct perf_task *)record)->tid);
		if (tracker) {
			note_running(recording, tracker, cpu, event->time_ns);
			tracker_end(recording, &state->trackers, tracker, event->time_ns);
		}
	} else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SAMPLE) {
		tracker =
			tracker_by_tid(&state->trackers, ((const struct perf_switch *)record)->tid);
		if (!tracker)
			return;
		note_running(recording, tracker, cpu, event->time_ns);
		if (record->type == PERF_RECORD_SWITCH)
			on_switch(tracker, (const void *)record);
		else
			on_sample(recording, tracker, (const void *)record, cpu);
	}
}

static void begin_first_threads(struct recording *recording, struct perf_state *state)
{
	const GArray *threads = task_events_first_threads(state->events);

	for (guint i = 0; i < threads->len; i++) {
		struct task_id task = g_array_index(threads, struct task_id, i);
		struct thread_identity identity = { .start_ns = recording_now(recording) };
		struct task_stat status;

		if (task_read_identity(task, &identity) && procfs_stat(task.pid, task.tid, &status))
			tracker_begin(recording, &state->trackers, &identity,
				      status.state == 'R' ? PHASE_RUNNING : PHASE_WAITING);
	}
}

static size_t ring_bytes(const struct recording *recording)
{
	size_t wanted = recording->config->buffer_bytes
				? (size_t)recording->config->buffer_bytes
				: MAX(FREE_RING_BYTES, SPARE_LOCKED_BYTES / g_get_num_processors());

	return (size_t)1 << (g_bit_storage(wanted) - 1);
}

static int start(struct recording *recording, struct error *err)
{
	struct perf_state *state = g_new0(struct perf_state, 1);
	int rc;

	recording->backend_state = state;
	trackers_init(&state->trackers);
	state->awaits_launch = recording->plan->settings.target_kind == TARGET_LAUNCH;
	rc = task_events_open(recording, ring_bytes(recording), &state->events, err);
	if (rc)
		return rc;
	if (state->awaits_launch)
		threads_expect_launch(recording, recording->app_pid);
	else
		begin_first_threads(recording, state);
	return 0;
}

static uint64_t gather(struct recording *recording)
{
	struct perf_state *state = recording->backend_state;

	state->gathered_ns = recording_now(recording);
	task_events_drain(state->events, recording->queue);
	return state->gathered_ns;
}

static void examine_waits(struct recording *recording, uint64_t min_age_ns)
{
	struct perf_state *state = recording->backend_state;

	FOR_EACH_VALUE (struct thread_tracker, tracker, state->trackers.by_tid)
		perf_wait_examine(recording, tracker, state->gathered_ns, min_age_ns);
}

static void after_drain(struct recording *recording)
{
	examine_waits(recording, LONG_WAIT_NS);
}

static void snapshot(struct recording *recording)
{
	struct perf_state *state = recording->backend_state;

	recording_drain(recording);
	if (recording->closing_ns)
		examine_waits(recording, 0);
	FOR_EACH_VALUE (struct thread_tracker, tracker, state->trackers.by_tid) {
		tracker_report(recording, tracker, state->gathered_ns);
		tracker->totals.reports_wait = false;
	}
}

static void free_state(void *data)
{
	struct perf_state *state = data;

	task_events_close(state->events);
	trackers_clear(&state->trackers);
	g_free(state);
}

const struct backend perf_backend = {
	.name = "perf",
	.poll_ns = POLL_NS,
	.counts_switch_kinds = true,
	.perf_loss = "perf_records",
	.perf_loss_detail = "samples and switches were dropped, so times are inexact; raise "
			    "--buffer-size and `ulimit -l`, or --timer-interval",
	.start = start,
	.gather = gather,
	.on_perf_record = on_perf_record,
	.after_drain = after_drain,
	.snapshot = snapshot,
	.free = free_state,
};
