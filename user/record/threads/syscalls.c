#include "record/threads/syscalls.h"

#include "record/core/source.h"
#include "record/core/syscall_table.h"
#include "record/threads/objects.h"
#include "record/threads/records.h"

void on_syscall_event(struct recording *recording, struct thread *thread,
		      const struct syscall_event *event)
{
	struct syscall_record record = {
		.thread_id = thread->id,
		.name = syscall_name(event->syscall),
		.start_ns = recording_time(recording, event->start_ns),
		.end_ns = recording_time(recording, event->end_ns),
		.result = event->has_result ? event->result : RECORD_NULL,
	};

	if (!thread_was_recorded_at(thread, event->end_ns) ||
	    !sources_capture(recording, event->start_ns, event->end_ns))
		return;
	record.object = event->has_object ? thread_object(recording, thread) : NULL;
	record.stack_id = recording_stack(recording, event->stack_key);
	session_write(recording->writer, &syscall_record_type, &record);
}

static bool write_gain(void *context, const struct thread *thread, uint32_t number, const void *sum,
		       void *written)
{
	struct recording *recording = context;
	const struct syscall_sum *now = sum;
	struct syscall_sum *before = written;
	const struct syscall_total_record record = {
		.thread_id = thread->id,
		.time_ns = recording_time(recording, thread->ledger.interval_ns),
		.name = syscall_name((int)number),
		.count = (int64_t)(now->count - before->count),
		.errors = (int64_t)(now->errors - before->errors),
		.total_ns = (int64_t)(now->total_ns - before->total_ns),
		.min_ns = (int64_t)now->min_ns,
		.max_ns = (int64_t)now->max_ns,
		.bytes = syscall_moves_bytes((int)number)
				 ? (int64_t)(now->results - before->results)
				 : RECORD_NULL,
	};

	if (record.count || record.total_ns) {
		*before = *now;
		session_write(recording->writer, &syscall_total_record_type, &record);
	}
	return thread->has_exited;
}

void syscall_totals_write(struct kernel_sums *sums, struct recording *recording)
{
	if (!kernel_sums_read(sums, &recording->threads, write_gain, recording))
		recording_count_loss(recording, "syscall_totals_unread", 1,
				     "the kernel's totals of syscalls could not be read");
}
