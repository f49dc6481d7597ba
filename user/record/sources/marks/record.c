#include "record/sources/marks/record.h"

static const struct record_field mark_fields[] = {
	RECORD_FIELD(mark_record, thread_id, FIELD_ID),
	RECORD_FIELD(mark_record, start_ns, FIELD_TIME),
	RECORD_FIELD(mark_record, end_ns, FIELD_TIME),
	RECORD_FIELD(mark_record, end_thread_id, FIELD_ID),
	RECORD_FIELD(mark_record, range_id, FIELD_TIME),
	RECORD_FIELD(mark_record, source, FIELD_TEXT),
	RECORD_FIELD(mark_record, kind, FIELD_TEXT),
	RECORD_FIELD(mark_record, domain, FIELD_TEXT),
	RECORD_FIELD(mark_record, category, FIELD_TEXT),
	RECORD_FIELD(mark_record, name, FIELD_TEXT),
	{ 0 },
};

const struct record_type mark_record_type = { .name = "mark", .fields = mark_fields };
