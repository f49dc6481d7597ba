#include "record/threads/records.h"

static const struct record_field process_fields[] = {
	RECORD_FIELD(process_record, id, FIELD_TIME),
	RECORD_FIELD(process_record, pid, FIELD_TIME),
	RECORD_FIELD(process_record, ppid, FIELD_INT),
	RECORD_FIELD(process_record, rank, FIELD_INT),
	RECORD_FIELD(process_record, name, FIELD_TEXT),
	RECORD_FIELD(process_record, cmdline, FIELD_TEXT),
	RECORD_FIELD(process_record, rank_variable, FIELD_TEXT),
	RECORD_FIELD(process_record, world_size, FIELD_ID),
	RECORD_FIELD(process_record, cgroup, FIELD_TEXT),
	{ 0 },
};

static const struct record_field thread_fields[] = {
	RECORD_FIELD(thread_record, id, FIELD_TIME),
	RECORD_FIELD(thread_record, process_id, FIELD_TIME),
	RECORD_FIELD(thread_record, pid, FIELD_TIME),
	RECORD_FIELD(thread_record, tid, FIELD_TIME),
	RECORD_FIELD(thread_record, creator_id, FIELD_ID),
	RECORD_FIELD(thread_record, exited, FIELD_INT),
	RECORD_FIELD(thread_record, name, FIELD_TEXT),
	RECORD_FIELD(thread_record, allowed_cpus, FIELD_TEXT),
	RECORD_FIELD(thread_record, used_cpus, FIELD_TEXT),
	{ 0 },
};

static const struct record_field thread_time_fields[] = {
	RECORD_FIELD(thread_time_record, thread_id, FIELD_TIME),
	RECORD_FIELD(thread_time_record, start_ns, FIELD_TIME),
	RECORD_FIELD(thread_time_record, end_ns, FIELD_TIME),
	RECORD_FIELD(thread_time_record, running_ns, FIELD_INT),
	RECORD_FIELD(thread_time_record, runnable_ns, FIELD_INT),
	RECORD_FIELD(thread_time_record, waiting_ns, FIELD_INT),
	RECORD_FIELD(thread_time_record, switches, FIELD_INT),
	RECORD_FIELD(thread_time_record, preemptions, FIELD_INT),
	RECORD_FIELD(thread_time_record, migrations, FIELD_INT),
	RECORD_FIELD(thread_time_record, minor_faults, FIELD_INT),
	RECORD_FIELD(thread_time_record, major_faults, FIELD_INT),
	{ 0 },
};

static const struct record_field sample_fields[] = {
	RECORD_FIELD(sample_record, thread_id, FIELD_ID),
	RECORD_FIELD(sample_record, time_ns, FIELD_TIME),
	RECORD_FIELD(sample_record, cpu, FIELD_INT),
	RECORD_FIELD(sample_record, event, FIELD_TEXT),
	RECORD_FIELD(sample_record, weight, FIELD_INT),
	RECORD_FIELD(sample_record, stack_id, FIELD_ID),
	{ 0 },
};

static const struct record_field off_cpu_fields[] = {
	RECORD_FIELD(off_cpu_record, thread_id, FIELD_ID),
	RECORD_FIELD(off_cpu_record, start_ns, FIELD_TIME),
	RECORD_FIELD(off_cpu_record, woken_ns, FIELD_TIME),
	RECORD_FIELD(off_cpu_record, end_ns, FIELD_TIME),
	RECORD_FIELD(off_cpu_record, cpu, FIELD_INT),
	RECORD_FIELD(off_cpu_record, kind, FIELD_TEXT),
	RECORD_FIELD(off_cpu_record, syscall, FIELD_TEXT),
	RECORD_FIELD(off_cpu_record, address, FIELD_ID),
	RECORD_FIELD(off_cpu_record, object, FIELD_TEXT),
	RECORD_FIELD(off_cpu_record, stack_id, FIELD_ID),
	RECORD_FIELD(off_cpu_record, listed, FIELD_INT),
	RECORD_FIELD(off_cpu_record, as_syscall, FIELD_INT),
	RECORD_FIELD(off_cpu_record, timed, FIELD_INT),
	RECORD_FIELD(off_cpu_record, unfinished, FIELD_INT),
	RECORD_FIELD(off_cpu_record, wait_weight_ns, FIELD_INT),
	RECORD_FIELD(off_cpu_record, queue_weight_ns, FIELD_INT),
	RECORD_FIELD(off_cpu_record, owner_id, FIELD_ID),
	RECORD_FIELD(off_cpu_record, waker_kind, FIELD_TEXT),
	RECORD_FIELD(off_cpu_record, waker_id, FIELD_ID),
	RECORD_FIELD(off_cpu_record, waker_pid, FIELD_ID),
	RECORD_FIELD(off_cpu_record, waker_tid, FIELD_ID),
	RECORD_FIELD(off_cpu_record, waker_name, FIELD_TEXT),
	RECORD_FIELD(off_cpu_record, waker_stack_id, FIELD_ID),
	{ 0 },
};

static const struct record_field open_wait_fields[] = {
	RECORD_FIELD(open_wait_record, thread_id, FIELD_ID),
	RECORD_FIELD(open_wait_record, start_ns, FIELD_TIME),
	RECORD_FIELD(open_wait_record, kind, FIELD_TEXT),
	RECORD_FIELD(open_wait_record, syscall, FIELD_TEXT),
	RECORD_FIELD(open_wait_record, address, FIELD_ID),
	RECORD_FIELD(open_wait_record, object, FIELD_TEXT),
	RECORD_FIELD(open_wait_record, stack_id, FIELD_ID),
	RECORD_FIELD(open_wait_record, threshold_ns, FIELD_INT),
	RECORD_FIELD(open_wait_record, as_syscall, FIELD_INT),
	RECORD_FIELD(open_wait_record, owner_id, FIELD_ID),
	RECORD_FIELD(open_wait_record, timed, FIELD_INT),
	{ 0 },
};

static const struct record_field shared_word_fields[] = {
	RECORD_FIELD(shared_word_record, process_id, FIELD_ID),
	RECORD_FIELD(shared_word_record, address, FIELD_INT),
	RECORD_FIELD(shared_word_record, key, FIELD_INT),
	{ 0 },
};

static const struct record_field wait_total_fields[] = {
	RECORD_FIELD(wait_total_record, thread_id, FIELD_TIME),
	RECORD_FIELD(wait_total_record, time_ns, FIELD_TIME),
	RECORD_FIELD(wait_total_record, kind, FIELD_TEXT),
	RECORD_FIELD(wait_total_record, syscall, FIELD_TEXT),
	RECORD_FIELD(wait_total_record, address, FIELD_ID),
	RECORD_FIELD(wait_total_record, as_syscall, FIELD_INT),
	RECORD_FIELD(wait_total_record, count, FIELD_INT),
	RECORD_FIELD(wait_total_record, total_ns, FIELD_INT),
	RECORD_FIELD(wait_total_record, max_ns, FIELD_INT),
	RECORD_FIELD(wait_total_record, short_ns, FIELD_INT),
	{ 0 },
};

static const struct record_field syscall_fields[] = {
	RECORD_FIELD(syscall_record, thread_id, FIELD_ID),
	RECORD_FIELD(syscall_record, name, FIELD_TEXT),
	RECORD_FIELD(syscall_record, start_ns, FIELD_TIME),
	RECORD_FIELD(syscall_record, end_ns, FIELD_TIME),
	RECORD_FIELD(syscall_record, result, FIELD_INT),
	RECORD_FIELD(syscall_record, object, FIELD_TEXT),
	RECORD_FIELD(syscall_record, stack_id, FIELD_ID),
	{ 0 },
};

static const struct record_field syscall_total_fields[] = {
	RECORD_FIELD(syscall_total_record, thread_id, FIELD_ID),
	RECORD_FIELD(syscall_total_record, time_ns, FIELD_TIME),
	RECORD_FIELD(syscall_total_record, name, FIELD_TEXT),
	RECORD_FIELD(syscall_total_record, count, FIELD_INT),
	RECORD_FIELD(syscall_total_record, errors, FIELD_INT),
	RECORD_FIELD(syscall_total_record, total_ns, FIELD_INT),
	RECORD_FIELD(syscall_total_record, min_ns, FIELD_INT),
	RECORD_FIELD(syscall_total_record, max_ns, FIELD_INT),
	RECORD_FIELD(syscall_total_record, bytes, FIELD_INT),
	{ 0 },
};

const struct record_type process_record_type = { .name = "process",
						 .is_definition = true,
						 .fields = process_fields };
const struct record_type thread_record_type = { .name = "thread",
						.is_definition = true,
						.fields = thread_fields };
const struct record_type thread_time_record_type = { .name = "thread_time",
						     .fields = thread_time_fields };
const struct record_type sample_record_type = { .name = "sample", .fields = sample_fields };
const struct record_type off_cpu_record_type = { .name = "off_cpu", .fields = off_cpu_fields };
const struct record_type open_wait_record_type = { .name = "open_wait",
						   .is_definition = true,
						   .fields = open_wait_fields };
const struct record_type shared_word_record_type = { .name = "shared_word",
						     .is_definition = true,
						     .fields = shared_word_fields };
const struct record_type wait_total_record_type = { .name = "wait_total",
						    .fields = wait_total_fields };
const struct record_type syscall_record_type = { .name = "syscall", .fields = syscall_fields };
const struct record_type syscall_total_record_type = { .name = "syscall_total",
						       .fields = syscall_total_fields };
