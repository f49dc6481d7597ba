#include "record/threads/dispatch.h"

#include "record/core/backend.h"
#include "record/core/perf_records.h"
#include "record/core/source.h"
#include "record/threads/ledger.h"
#include "record/threads/objects.h"
#include "record/threads/records.h"
#include "record/threads/syscalls.h"
#include "record/threads/waits.h"

/* Every process of the machine has such records, and a stranger's go no further than this. */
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
	if (recording->backend == &perf_backend)
		recording_count_loss(
			recording, "perf_records", (int64_t)record->count,
			"samples and switches were dropped, so times are inexact; raise "
			"--buffer-size and `ulimit -l`, or --timer-interval");
	else
		recording_count_loss(
			recording, "mappings", (int64_t)record->count,
			"records of code being mapped were dropped, so stacks of short-lived "
			"processes may be broken; give the collector more CPU time");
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
	record.stack_id = thread_stack(recording, thread, event->stack_key);
	session_write(recording->writer, &sample_record_type, &record);
}

static void on_exec(struct recording *recording, const struct thread *thread,
		    const struct exec_event *event, size_t size)
{
	if (!thread->end_ns)
		process_note_exec(recording, thread->process, event->cmdline,
				  size - offsetof(struct exec_event, cmdline), event->is_cut);
}

static void dispatch_to_thread(struct recording *recording, const struct event_header *event,
			       size_t size)
{
	struct thread *thread = thread_by_id(&recording->threads, event->thread);

	if (!thread) {
		if (!recording->closing_ns)
			recording_count_loss(
				recording, "unclaimed_events", 1,
				"events came from a thread whose start was dropped by a "
				"full buffer; raise --buffer-size");
		return;
	}
	switch (event->type) {
	case EVENT_OFF_CPU:
		on_off_cpu_event(recording, thread, (const void *)event);
		break;
	case EVENT_WAIT_SLOT:
		on_wait_slot_event(thread, (const void *)event);
		break;
	case EVENT_SAMPLE:
		on_sample(recording, thread, (const void *)event);
		break;
	case EVENT_SYSCALL:
		on_syscall_event(recording, thread, (const void *)event);
		break;
	case EVENT_EXEC:
		on_exec(recording, thread, (const void *)event, size);
		break;
	case EVENT_OBJECT:
		g_free(thread->object);
		thread->object = object_name((const void *)event);
		break;
	default:
		break;
	}
}

void dispatch_event(void *context, const struct event_header *event, size_t size)
{
	struct recording *recording = context;

	switch (event->type) {
	case EVENT_THREAD:
		on_thread_event(recording, (const void *)event);
		break;
	case EVENT_STACK:
		stacks_on_event(recording->stacks, event, size);
		break;
	case EVENT_PERF_RECORD:
		on_perf_record(recording, (const void *)(event + 1));
		if (recording->backend->on_perf_record)
			recording->backend->on_perf_record(recording, event);
		break;
	case EVENT_PROBE:
	case EVENT_MARK:
		sources_on_event(recording, event, size);
		break;
	default:
		dispatch_to_thread(recording, event, size);
		break;
	}
}
