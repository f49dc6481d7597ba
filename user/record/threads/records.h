/* The records that the collector writes. user/model/schema says what each field means. */
#pragma once

#include "session/record.h"

struct process_record {
	int64_t id, pid, ppid, rank, world_size;
	const char *name, *cmdline, *rank_variable, *cgroup;
};

struct thread_record {
	int64_t id, process_id, pid, tid, creator_id, exited;
	const char *name, *allowed_cpus, *used_cpus;
};

struct thread_time_record {
	int64_t thread_id, start_ns, end_ns, running_ns, runnable_ns, waiting_ns;
	int64_t switches, preemptions, migrations, minor_faults, major_faults;
};

struct sample_record {
	int64_t thread_id, time_ns, cpu, weight, stack_id;
	const char *event;
};

struct off_cpu_record {
	int64_t thread_id, start_ns, woken_ns, end_ns, cpu, address, stack_id;
	int64_t listed, as_syscall, unfinished, wait_weight_ns, queue_weight_ns, owner_id;
	int64_t timed, waker_id, waker_pid, waker_tid, waker_stack_id;
	const char *kind, *syscall, *object, *waker_kind, *waker_name;
};

struct open_wait_record {
	int64_t thread_id, start_ns, address, stack_id, threshold_ns, as_syscall, owner_id, timed;
	const char *kind, *syscall, *object;
};

struct shared_word_record {
	int64_t process_id, address, key;
};

struct wait_total_record {
	int64_t thread_id, time_ns, address, as_syscall, count, total_ns, max_ns, short_ns;
	const char *kind, *syscall;
};

struct syscall_record {
	int64_t thread_id, start_ns, end_ns, result, stack_id;
	const char *name, *object;
};

struct syscall_total_record {
	int64_t thread_id, time_ns, count, errors, total_ns, min_ns, max_ns, bytes;
	const char *name;
};

extern const struct record_type process_record_type, thread_record_type, thread_time_record_type,
	sample_record_type, off_cpu_record_type, open_wait_record_type, shared_word_record_type,
	wait_total_record_type, syscall_record_type, syscall_total_record_type;
