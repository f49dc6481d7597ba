#include "record/sources/probes/call_totals.h"

#include "record/core/kernel_sums.h"

/* user/model/schema says what each field means. */
struct call_total_record {
	int64_t thread_id, time_ns, count, total_ns, min_ns, max_ns;
	const char *name;
};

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

static const struct record_type call_total_type = { "call_total", false, call_total_fields };
static const struct record_type untimed_call_type = { "untimed_call", false, untimed_call_fields };

struct call_totals {
	struct recording *recording;
	struct kernel_sums *sums;
	call_namer *name_of;
	void *context;
	GHashTable *by_function; /* of struct call_sum */
	int64_t untimed;
};

struct call_sum call_totals_of(const struct call_totals *totals, uint32_t function)
{
	const struct call_sum *sum =
		g_hash_table_lookup(totals->by_function, GUINT_TO_POINTER(function));

	return sum ? *sum : (struct call_sum){ 0 };
}

int64_t call_totals_untimed(const struct call_totals *totals)
{
	return totals->untimed;
}

static void write_gain(struct call_totals *totals, uint32_t function, const struct call_sum *now,
		       struct call_sum *before, struct call_total_record *record)
{
	struct call_sum sum = call_totals_of(totals, function);

	record->count = (int64_t)(now->count - before->count);
	record->total_ns = now->timed || now->total_ns ? (int64_t)(now->total_ns - before->total_ns)
						       : RECORD_NULL;
	record->min_ns = now->timed ? (int64_t)now->min_ns : RECORD_NULL;
	record->max_ns = now->timed ? (int64_t)now->max_ns : RECORD_NULL;
	session_write(totals->recording->writer, &call_total_type, record);

	sum.timed += now->timed - before->timed;
	sum.total_ns += now->total_ns - before->total_ns;
	g_hash_table_insert(totals->by_function, GUINT_TO_POINTER(function),
			    g_memdup2(&sum, sizeof(sum)));
	*before = *now;
}

static bool take_entry(void *context, const struct thread *thread, uint32_t function,
		       const void *sum, void *written)
{
	struct call_totals *totals = context;
	const struct call_sum *now = sum;
	struct call_sum *before = written;
	struct call_total_record record = {
		.thread_id = thread->id,
		.time_ns = recording_time(totals->recording, thread->ledger.interval_ns),
		.name = totals->name_of(totals->context, function),
	};

	if (!record.name)
		return false;
	if (now->count != before->count || now->timed != before->timed)
		write_gain(totals, function, now, before, &record);
	if (!thread->has_exited && !totals->recording->closing_ns)
		return false;
	/* A coroutine may end on another thread than it began on, so this can be negative. */
	record.count = (int64_t)(now->count - now->timed);
	if (record.count)
		session_write(totals->recording->writer, &untimed_call_type, &record);
	totals->untimed += record.count;
	return true;
}

static void tick(void *state)
{
	struct call_totals *totals = state;

	if (!kernel_sums_read(totals->sums, &totals->recording->threads, take_entry, totals))
		recording_count_loss(totals->recording, "call_totals_unread", 1,
				     "the kernel's totals of calls could not be read");
}

static void clear(void *state)
{
	struct call_totals *totals = state;

	kernel_sums_free(totals->sums);
	g_hash_table_destroy(totals->by_function);
	g_free(totals);
}

struct call_totals *call_totals_new(struct recording *recording, const char *map,
				    call_namer *name_of, void *context)
{
	static const struct source hooks = { .tick = tick, .clear = clear };
	struct call_totals *totals = g_new(struct call_totals, 1);

	*totals = (struct call_totals){
		.recording = recording,
		.sums = kernel_sums_new(recording->keeper, map, sizeof(struct call_sum)),
		.name_of = name_of,
		.context = context,
		.by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free),
	};
	sources_add(recording, &hooks, totals);
	return totals;
}
