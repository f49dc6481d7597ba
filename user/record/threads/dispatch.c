#include "record/threads/dispatch.h"

#include "base/clock.h"
#include "record/core/perf_records.h"
#include "record/core/source.h"
#include "record/threads/ledger.h"
#include "record/threads/lifecycle.h"
#include "record/threads/objects.h"
#include "record/threads/records.h"
#include "record/threads/syscalls.h"
#include "record/threads/waits.h"

#define LAST_SWITCH_NS (250 * NS_PER_MS)

/* Perf reports these for every process of the machine. NULL if this one is not traced. */
static struct process *traced_process(const struct recording *recording, uint32_t pid)
{
	struct process *process = process_by_pid(&recording->threads, (pid_t)pid);

	return process && (process->live_threads || !process->start_key) ? process : NULL;
}

static void on_perf_mapping(struct recording *recording, const struct perf_mapping *record)
{
	struct process *process = traced_process(recording, record->pid);
	struct code_mapping mapping = { .start = record->address,
					.end = record->address + record->length,
					.file_offset = record->file_offset,
					.device_major = record->device_major,
					.device_minor = record->device_minor,
					.inode = record->inode,
					.path = record->path };

	if (!process)
		return;
	stacks_on_mapping(recording->stacks, process->pid, &mapping);
	sources_on_mapping(recording, process, &mapping);
}

static void on_perf_exec(struct recording *recording, const struct perf_name *record)
{
	struct process *process = traced_process(recording, record->pid);

	if (!process)
		return;
	stacks_on_exec(recording->stacks, process->pid);
	g_hash_table_remove_all(process->joinable);
	sources_on_process(recording, process, NULL, PROCESS_EXECUTED);
}

static void on_perf_loss(struct recording *recording, const struct perf_lost *record)
{
	stacks_on_mappings_lost(recording->stacks);
	recording_count_loss(recording, recording->backend->perf_loss, (int64_t)record->count,
			     recording->backend->perf_loss_detail);
}

static void on_perf_record(struct recording *recording, const struct perf_event_header *record)
{
	switch (record->type) {
	case PERF_RECORD_MMAP2:
		on_perf_mapping(recording, (const void *)record);
		break;
	case PERF_RECORD_COMM:
		if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
			on_perf_exec(recording, (const void *)record);
		break;
	case PERF_RECORD_LOST:
		on_perf_loss(recording, (const void *)record);
		break;
	case PERF_RECORD_THROTTLE:
		recording_count_loss(
			recording, "sampling_throttled", 1,
			"the kernel paused sampling for a moment; raise --timer-interval");
		break;
	default:
		break;
	}
}

static void on_sample(struct recording *recording, const struct thread *thread,
		      const struct sample_event *event)
{
	const struct sampled_event *sampled =
		&recording->plan->events[event->header.subtype % MAX_SAMPLED_EVENTS];
	struct sample_record record = { .thread_id = thread->id,
					.time_ns = recording_time(recording, event->header.time_ns),
					.cpu = event->cpu,
					.event = sampled->name,
					.weight = (int64_t)sampled->period };

	if (!thread_was_recorded_at(thread, event->header.time_ns) ||
	    !sources_capture(recording, event->header.time_ns, event->header.time_ns))
		return;
	record.stack_id = recording_stack(recording, event->stack_key);
	session_write(recording->writer, &sample_record_type, &record);
}

static void on_exec(struct recording *recording, const struct thread *thread,
		    const struct exec_event *event, size_t size)
{
	if (!thread->end_ns)
		process_note_exec(recording, thread->process, event->cmdline,
				  size - offsetof(struct exec_event, cmdline), event->is_cut);
}

/* NULL, after counting a loss, if the thread's start has not come before the event. */
static struct thread *thread_of(struct recording *recording, const struct event_header *event)
{
	struct thread *thread = thread_by_id(&recording->threads, event->thread);

	/* Threads that start after the last snapshot has begun are left out on purpose. */
	if (!thread && !recording->closing_ns)
		recording_count_loss(recording, "unclaimed_events", 1,
				     "events came from a thread whose start was dropped by a "
				     "full buffer; raise --buffer-size");
	return thread;
}

/* Returns false if nothing takes events of this type and subtype. */
static bool deliver(struct recording *recording, const struct event_header *event, size_t size)
{
	const void *body = event;
	struct thread *thread;

	switch (event->type) {
	case EVENT_THREAD:
		on_thread_event(recording, body);
		return true;
	case EVENT_PERF_RECORD:
		on_perf_record(recording, (const void *)(event + 1));
		if (recording->backend->on_perf_record)
			recording->backend->on_perf_record(recording, event);
		return true;
	case EVENT_OFF_CPU:
		if ((thread = thread_of(recording, event)))
			on_off_cpu_event(recording, thread, body);
		return true;
	case EVENT_WAIT_SLOT:
		if ((thread = thread_of(recording, event)))
			on_wait_slot_event(thread, body);
		return true;
	case EVENT_SAMPLE:
		if ((thread = thread_of(recording, event)))
			on_sample(recording, thread, body);
		return true;
	case EVENT_SYSCALL:
		if ((thread = thread_of(recording, event)))
			on_syscall_event(recording, thread, body);
		return true;
	case EVENT_EXEC:
		if ((thread = thread_of(recording, event)))
			on_exec(recording, thread, body, size);
		return true;
	case EVENT_OBJECT:
		if ((thread = thread_of(recording, event)))
			on_object_event(thread, body);
		return true;
	case EVENT_STACK:
		return stacks_on_event(recording->stacks, event, size);
	default:
		return sources_on_event(recording, event, size);
	}
}

void dispatch_event(void *recording, const struct event_header *event, size_t size)
{
	stacks_advance(((struct recording *)recording)->stacks, event->time_ns);
	if (!deliver(recording, event, size))
		recording_count_loss(recording, "unhandled_events", 1,
				     "no part of unspool took these events; report this as a bug");
}

void recording_drain(struct recording *recording)
{
	const struct backend *backend = recording->backend;
	uint64_t until_ns;

	if (!backend)
		return;
	until_ns = backend->gather(recording);
	sources_gather(recording);
	recording->events +=
		(int64_t)queue_release(recording->queue, until_ns, dispatch_event, recording);
	if (backend->after_drain)
		backend->after_drain(recording);
}

void recording_await_ends(struct recording *recording, ends_check *are_due, const void *context)
{
	const uint64_t since_ns = recording_now(recording) - recording->awaited_ends_ns;

	while (are_due(recording, context)) {
		g_usleep(200);
		recording_drain(recording);
		recording->awaited_ends_ns = recording_now(recording) - since_ns;
		if (recording->awaited_ends_ns >= LAST_SWITCH_NS)
			return;
	}
}
