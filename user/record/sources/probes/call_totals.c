#include "record/sources/probes/call_totals.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "record/sources/probes/records.h"

#define BATCH 512

struct written_sum {
	struct call_key key;
	struct call_sum sum;
};

struct call_totals {
	int map_fd;
	call_namer *name_of;
	void *context;
	GHashTable *written;	 /* a set of struct written_sum */
	GHashTable *by_function; /* of struct call_sum */
	struct call_key keys[BATCH];
	struct call_sum sums[BATCH];
};

static guint hash_key(gconstpointer data)
{
	const struct call_key *key = data;

	return key->thread * 4099 + key->function;
}

struct call_totals *call_totals_new(int map_fd, call_namer *name_of, void *context)
{
	struct call_totals *totals = g_new(struct call_totals, 1);

	G_STATIC_ASSERT(sizeof(struct call_key) == sizeof(gint64));
	totals->map_fd = map_fd;
	totals->name_of = name_of;
	totals->context = context;
	totals->written = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
	totals->by_function = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	return totals;
}

void call_totals_free(struct call_totals *totals)
{
	if (!totals)
		return;
	g_hash_table_destroy(totals->written);
	g_hash_table_destroy(totals->by_function);
	g_free(totals);
}

struct call_sum call_totals_of(const struct call_totals *totals, uint32_t function)
{
	const struct call_sum *sum =
		g_hash_table_lookup(totals->by_function, GUINT_TO_POINTER(function));

	return sum ? *sum : (struct call_sum){ 0 };
}

static void add_gain(struct call_totals *totals, const struct written_sum *before,
		     const struct written_sum *now)
{
	struct call_sum sum = call_totals_of(totals, now->key.function);

	sum.count += now->sum.count - before->sum.count;
	sum.timed += now->sum.timed - before->sum.timed;
	sum.total_ns += now->sum.total_ns - before->sum.total_ns;
	g_hash_table_insert(totals->by_function, GUINT_TO_POINTER(now->key.function),
			    g_memdup2(&sum, sizeof(sum)));
}

static void write_gain(struct call_totals *totals, struct recording *recording,
		       const struct written_sum *now, struct call_total_record *record)
{
	struct written_sum *before = g_hash_table_lookup(totals->written, now);

	if (!before) {
		before = g_new0(struct written_sum, 1);
		before->key = now->key;
		g_hash_table_add(totals->written, before);
	}
	if (now->sum.count == before->sum.count && now->sum.timed == before->sum.timed)
		return;
	record->count = (int64_t)(now->sum.count - before->sum.count);
	record->total_ns = record->min_ns = record->max_ns = RECORD_NULL;
	if (now->sum.timed || now->sum.total_ns) {
		record->total_ns = (int64_t)(now->sum.total_ns - before->sum.total_ns);
		record->min_ns = now->sum.timed ? (int64_t)now->sum.min_ns : RECORD_NULL;
		record->max_ns = now->sum.timed ? (int64_t)now->sum.max_ns : RECORD_NULL;
	}
	add_gain(totals, before, now);
	before->sum = now->sum;
	session_write(recording->writer, &call_total_record_type, record);
}

static int64_t take_entry(struct call_totals *totals, struct recording *recording,
			  const struct written_sum *now)
{
	const struct thread *thread = thread_by_id(&recording->threads, now->key.thread);
	struct call_total_record record = {
		.thread_id = now->key.thread,
		.name = totals->name_of(totals->context, now->key.function),
	};

	/* A thread born since the last snapshot waits for the next. */
	if (!thread || !thread->ledger.interval_ns || !record.name)
		return 0;
	record.time_ns = recording_time(recording, thread->ledger.interval_ns);
	write_gain(totals, recording, now, &record);
	if (!thread->has_exited && !recording->closing_ns)
		return 0;
	bpf_map_delete_elem(totals->map_fd, &now->key);
	g_hash_table_remove(totals->written, now);
	/* A coroutine may end on another thread than it began on, so this can be negative. */
	record.count = (int64_t)(now->sum.count - now->sum.timed);
	if (record.count)
		session_write(recording->writer, &untimed_call_record_type, &record);
	return record.count;
}

int64_t call_totals_write(struct call_totals *totals, struct recording *recording)
{
	uint64_t position = 0;
	int64_t untimed = 0;
	void *from = NULL;

	for (int rc = 0; rc == 0; from = &position) {
		__u32 count = BATCH;

		rc = bpf_map_lookup_batch(totals->map_fd, from, &position, totals->keys,
					  totals->sums, &count, NULL);
		if (rc && rc != -ENOENT) {
			recording_count_loss(recording, "call_totals_unread", 1,
					     "the kernel's totals of calls could not be read");
			break;
		}
		for (__u32 i = 0; i < count; i++)
			untimed += take_entry(
				totals, recording,
				&(struct written_sum){ totals->keys[i], totals->sums[i] });
	}
	return untimed;
}
