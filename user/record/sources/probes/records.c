#include "record/sources/probes/records.h"

static const struct record_field call_total_fields[] = {
	RECORD_FIELD(call_total_record, thread_id, FIELD_TIME),
	RECORD_FIELD(call_total_record, time_ns, FIELD_TIME),
	RECORD_FIELD(call_total_record, name, FIELD_TEXT),
	RECORD_FIELD(call_total_record, count, FIELD_INT),
	RECORD_FIELD(call_total_record, total_ns, FIELD_INT),
	RECORD_FIELD(call_total_record, min_ns, FIELD_INT),
	RECORD_FIELD(call_total_record, max_ns, FIELD_INT),
	{ 0 },
};

static const struct record_field untimed_call_fields[] = {
	RECORD_FIELD(call_total_record, thread_id, FIELD_TIME),
	RECORD_FIELD(call_total_record, time_ns, FIELD_TIME),
	RECORD_FIELD(call_total_record, name, FIELD_TEXT),
	RECORD_FIELD(call_total_record, count, FIELD_INT),
	{ 0 },
};

const struct record_type call_total_record_type = { "call_total", false, call_total_fields };
const struct record_type untimed_call_record_type = { "untimed_call", false, untimed_call_fields };
