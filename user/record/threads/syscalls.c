#include "record/threads/syscalls.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "record/core/source.h"
#include "record/core/syscall_table.h"
#include "record/threads/records.h"

#define BATCH 512

struct written_sum {
	struct syscall_key key;
	struct syscall_sum sum;
};

struct syscall_totals {
	int map_fd;
	GHashTable *written; /* a set of struct written_sum */
	struct syscall_key keys[BATCH];
	struct syscall_sum sums[BATCH];
};

void on_syscall_event(struct recording *recording, struct thread *thread,
		      const struct syscall_event *event)
{
	struct syscall_record record = {
		.thread_id = thread->id,
		.name = syscall_name(event->syscall),
		.start_ns = recording_time(recording, event->start_ns),
		.end_ns = recording_time(recording, event->end_ns),
		.result = event->has_result ? event->result : RECORD_NULL,
		.object = event->has_object ? thread->object : NULL,
	};

	if (!thread_was_recorded_at(thread, event->end_ns) ||
	    !sources_capture(recording, event->start_ns, event->end_ns))
		return;
	record.stack_id = thread_stack(recording, thread, event->stack_key);
	session_write(recording->writer, &syscall_record_type, &record);
}

static guint hash_key(gconstpointer data)
{
	const struct syscall_key *key = data;

	return key->thread * 521 + (guint)key->syscall;
}

struct syscall_totals *syscall_totals_new(int map_fd)
{
	struct syscall_totals *totals = g_new(struct syscall_totals, 1);

	G_STATIC_ASSERT(sizeof(struct syscall_key) == sizeof(gint64));
	totals->map_fd = map_fd;
	totals->written = g_hash_table_new_full(hash_key, g_int64_equal, g_free, NULL);
	return totals;
}

void syscall_totals_free(struct syscall_totals *totals)
{
	if (totals)
		g_hash_table_destroy(totals->written);
	g_free(totals);
}

static void write_gain(struct syscall_totals *totals, struct recording *recording,
		       const struct thread *thread, const struct written_sum *now)
{
	struct written_sum *before = g_hash_table_lookup(totals->written, now);
	struct syscall_total_record record = {
		.thread_id = thread->id,
		.time_ns = recording_time(recording, thread->ledger.interval_ns),
		.name = syscall_name(now->key.syscall),
		.min_ns = (int64_t)now->sum.min_ns,
		.max_ns = (int64_t)now->sum.max_ns,
		.bytes = RECORD_NULL,
	};

	if (!before) {
		before = g_new0(struct written_sum, 1);
		before->key = now->key;
		g_hash_table_add(totals->written, before);
	}
	if (now->sum.count == before->sum.count && now->sum.total_ns == before->sum.total_ns)
		return;
	record.count = (int64_t)(now->sum.count - before->sum.count);
	record.errors = (int64_t)(now->sum.errors - before->sum.errors);
	record.total_ns = (int64_t)(now->sum.total_ns - before->sum.total_ns);
	if (syscall_moves_bytes(now->key.syscall))
		record.bytes = (int64_t)(now->sum.results - before->sum.results);
	before->sum = now->sum;
	session_write(recording->writer, &syscall_total_record_type, &record);
}

static void take_entry(struct syscall_totals *totals, struct recording *recording,
		       const struct written_sum *now)
{
	const struct thread *thread = thread_by_id(&recording->threads, now->key.thread);

	/* A thread born since the last snapshot waits for the next. */
	if (!thread || !thread->ledger.interval_ns)
		return;
	write_gain(totals, recording, thread, now);
	if (thread->has_exited) {
		bpf_map_delete_elem(totals->map_fd, &now->key);
		g_hash_table_remove(totals->written, now);
	}
}

void syscall_totals_write(struct syscall_totals *totals, struct recording *recording)
{
	uint64_t position = 0;
	void *from = NULL;
	int rc = 0;

	while (rc == 0) {
		__u32 count = BATCH;

		rc = bpf_map_lookup_batch(totals->map_fd, from, &position, totals->keys,
					  totals->sums, &count, NULL);
		if (rc && rc != -ENOENT) {
			session_count_loss(recording->writer, "syscall_totals_unread", 1,
					   "the kernel's totals of syscalls could not be read");
			return;
		}
		for (__u32 i = 0; i < count; i++)
			take_entry(totals, recording,
				   &(struct written_sum){ totals->keys[i], totals->sums[i] });
		from = &position;
	}
}
