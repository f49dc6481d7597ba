/* The records of probed functions. user/model/schema says what each field means. */
#pragma once

#include "session/record.h"

struct call_total_record {
	int64_t thread_id, time_ns, count, total_ns, min_ns, max_ns;
	const char *name;
};

/* An untimed_call is the first fields of a call_total_record. */
extern const struct record_type call_total_record_type, untimed_call_record_type;
