#include "probes/records.h"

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

static const struct record_field parallel_region_fields[] = {
	RECORD_FIELD(parallel_region_record, id, FIELD_TIME),
	RECORD_FIELD(parallel_region_record, thread_id, FIELD_TIME),
	RECORD_FIELD(parallel_region_record, name, FIELD_TEXT),
	RECORD_FIELD(parallel_region_record, start_ns, FIELD_TIME),
	RECORD_FIELD(parallel_region_record, end_ns, FIELD_TIME),
	RECORD_FIELD(parallel_region_record, threads, FIELD_INT),
	RECORD_FIELD(parallel_region_record, imbalance_ns, FIELD_INT),
	RECORD_FIELD(parallel_region_record, stack_id, FIELD_ID),
	{ 0 },
};

static const struct record_field region_member_fields[] = {
	RECORD_FIELD(region_member_record, region_id, FIELD_TIME),
	RECORD_FIELD(region_member_record, thread_id, FIELD_TIME),
	RECORD_FIELD(region_member_record, start_ns, FIELD_TIME),
	RECORD_FIELD(region_member_record, end_ns, FIELD_TIME),
	{ 0 },
};

const struct record_type call_total_record_type = { "call_total", false, call_total_fields };
const struct record_type untimed_call_record_type = { "untimed_call", false, untimed_call_fields };
const struct record_type parallel_region_record_type = { "parallel_region", false,
							 parallel_region_fields };
const struct record_type region_member_record_type = { "region_member", false,
						       region_member_fields };
