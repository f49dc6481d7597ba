/* The records of probed functions and OpenMP. user/model/schema says what each field means. */
#pragma once

#include "session/record.h"

struct call_total_record {
	int64_t thread_id, time_ns, count, total_ns, min_ns, max_ns;
	const char *name;
};

struct parallel_region_record {
	int64_t id, thread_id, start_ns, end_ns, threads, imbalance_ns, stack_id;
	const char *name;
};

struct region_member_record {
	int64_t region_id, thread_id, start_ns, end_ns;
};

/* An untimed_call is the first fields of a call_total_record. */
extern const struct record_type call_total_record_type, untimed_call_record_type,
	parallel_region_record_type, region_member_record_type;
