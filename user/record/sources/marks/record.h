/* A row of `mark`. user/model/schema says what each field means. */
#pragma once

#include "session/record.h"

struct mark_record {
	int64_t thread_id, start_ns, end_ns, end_thread_id, range_id;
	const char *source, *kind, *domain, *category, *name;
};

extern const struct record_type mark_record_type;
