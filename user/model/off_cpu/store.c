#include "model/off_cpu/store.h"

#include <string.h>

#include "base/time_sort.h"

#define COLUMN(name, path, is_text)                                  \
	{                                                            \
		name, is_text, offsetof(struct off_cpu_values, path) \
	}

const struct off_cpu_column off_cpu_columns[OFF_CPU_COLUMNS] = {
	COLUMN("thread_id", group.thread_id, false),
	COLUMN("kind", group.kind, true),
	COLUMN("call", group.call, true),
	COLUMN("syscall", group.syscall, true),
	COLUMN("address", group.address, false),
	COLUMN("object", group.object, true),
	COLUMN("stack_id", group.stack_id, false),
	COLUMN("listed", group.listed, false),
	COLUMN("timed", group.timed, false),
	COLUMN("as_syscall", group.as_syscall, false),
	COLUMN("unfinished", group.unfinished, false),
	COLUMN("waker_kind", group.waker_kind, true),
	COLUMN("start_ns", start_ns, false),
	COLUMN("woken_ns", woken_ns, false),
	COLUMN("end_ns", end_ns, false),
	COLUMN("cpu", cpu, false),
	COLUMN("wait_weight_ns", detail.wait_weight_ns, false),
	COLUMN("queue_weight_ns", detail.queue_weight_ns, false),
	COLUMN("owner_id", detail.owner_id, false),
	COLUMN("waker_id", detail.waker_id, false),
	COLUMN("waker_pid", detail.waker_pid, false),
	COLUMN("waker_tid", detail.waker_tid, false),
	COLUMN("waker_name", detail.waker_name, true),
	COLUMN("waker_stack_id", detail.waker_stack_id, false),
};

const struct off_cpu_values off_cpu_nulls = {
	.group = { RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL,
		   .unfinished = RECORD_NULL },
	.detail = { RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL, RECORD_NULL,
		    .queue_weight_ns = RECORD_NULL },
	.start_ns = RECORD_NULL,
	.woken_ns = RECORD_NULL,
	.end_ns = RECORD_NULL,
	.cpu = RECORD_NULL,
};

static guint hash_words(const void *data, size_t size)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, (const char *)data + at, sizeof(word));
		hash = (hash << 7 | hash >> 57) + word * 0x9e3779b97f4a7c15ULL;
	}
	return (guint)(hash ^ hash >> 32);
}

static guint hash_group(const void *group)
{
	return hash_words(group, sizeof(struct off_cpu_group));
}

static gboolean are_same_group(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct off_cpu_group)) == 0;
}

static guint hash_detail(const void *detail)
{
	return hash_words(detail, sizeof(struct off_cpu_detail));
}

static gboolean are_same_detail(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct off_cpu_detail)) == 0;
}

static struct numbered_set set_new(GHashFunc hash, GEqualFunc are_same)
{
	const struct numbered_set set = { g_ptr_array_new_with_free_func(g_free),
					  g_hash_table_new(hash, are_same) };

	g_ptr_array_add(set.members, NULL);
	return set;
}

/* `likely` is a number that is tried first, or 0. */
static uint32_t number_in(struct numbered_set *set, const void *member, size_t size,
			  uint32_t likely)
{
	uint32_t number;

	if (likely && memcmp(set->members->pdata[likely], member, size) == 0)
		return likely;
	number = GPOINTER_TO_UINT(g_hash_table_lookup(set->numbers, member));
	if (number)
		return number;
	number = set->members->len;
	g_ptr_array_add(set->members, g_memdup2(member, size));
	g_hash_table_insert(set->numbers, set->members->pdata[number], GUINT_TO_POINTER(number));
	return number;
}

static void free_thread(void *thread)
{
	g_array_unref(((struct off_cpu_thread *)thread)->rows);
	g_free(thread);
}

struct off_cpu_store *off_cpu_store_new(void)
{
	struct off_cpu_store *store = g_new(struct off_cpu_store, 1);

	*store = (struct off_cpu_store){
		.threads = g_ptr_array_new_with_free_func(free_thread),
		.threads_by_id = g_ptr_array_new(),
		.groups = set_new(hash_group, are_same_group),
		.details = set_new(hash_detail, are_same_detail),
		.texts = g_string_chunk_new(4096),
	};
	return store;
}

void off_cpu_store_free(struct off_cpu_store *store)
{
	if (!store)
		return;
	g_ptr_array_unref(store->threads_by_id);
	g_ptr_array_unref(store->threads);
	g_hash_table_unref(store->groups.numbers);
	g_ptr_array_unref(store->groups.members);
	g_hash_table_unref(store->details.numbers);
	g_ptr_array_unref(store->details.members);
	g_string_chunk_free(store->texts);
	g_free(store);
}

const char *off_cpu_text(struct off_cpu_store *store, const char *text)
{
	return text ? g_string_chunk_insert_const(store->texts, text) : NULL;
}

/* Where the thread is among the others, or would be. */
static guint position_of(const GPtrArray *by_id, int64_t id)
{
	guint low = 0, high = by_id->len;

	while (low < high) {
		const guint middle = low + (high - low) / 2;

		if (((const struct off_cpu_thread *)by_id->pdata[middle])->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct off_cpu_thread *off_cpu_thread(const struct off_cpu_store *store, int64_t id)
{
	const guint position = position_of(store->threads_by_id, id);
	struct off_cpu_thread *thread =
		position < store->threads_by_id->len ? store->threads_by_id->pdata[position] : NULL;

	return thread && thread->id == id ? thread : NULL;
}

static struct off_cpu_thread *add_thread(struct off_cpu_store *store, int64_t id)
{
	struct off_cpu_thread *thread = g_new(struct off_cpu_thread, 1);

	*thread = (struct off_cpu_thread){ id, store->threads->len, false,
					   g_array_new(false, false, sizeof(struct off_cpu_row)) };
	g_ptr_array_add(store->threads, thread);
	g_ptr_array_insert(store->threads_by_id, (int)position_of(store->threads_by_id, id),
			   thread);
	return thread;
}

void off_cpu_set(struct off_cpu_store *store, struct off_cpu_thread *thread, guint index,
		 const struct off_cpu_values *values)
{
	struct off_cpu_row *row = off_cpu_row_at(thread->rows, index);

	*row = (struct off_cpu_row){
		values->start_ns,
		values->woken_ns,
		values->end_ns,
		number_in(&store->groups, &values->group, sizeof(values->group), row->group),
		number_in(&store->details, &values->detail, sizeof(values->detail), row->detail),
		(int32_t)CLAMP(values->cpu, INT32_MIN, INT32_MAX),
	};
	thread->is_unsorted |= (index && row[-1].start_ns > row->start_ns) ||
			       (index + 1 < thread->rows->len && row[1].start_ns < row->start_ns);
}

void off_cpu_add(struct off_cpu_store *store, const struct off_cpu_values *values)
{
	const int64_t id = values->group.thread_id;
	struct off_cpu_thread *thread = store->last_thread;
	struct off_cpu_row *row;

	if (!thread || thread->id != id)
		thread = store->last_thread = off_cpu_thread(store, id) ?: add_thread(store, id);
	g_array_set_size(thread->rows, thread->rows->len + 1);
	row = off_cpu_row_at(thread->rows, thread->rows->len - 1);
	/* It is most likely like the one before. */
	*row = thread->rows->len > 1 ? row[-1] : (struct off_cpu_row){ 0 };
	off_cpu_set(store, thread, thread->rows->len - 1, values);
}

union off_cpu_cell off_cpu_cell(const struct off_cpu_store *store, const struct off_cpu_row *row,
				int column)
{
	const size_t offset = off_cpu_columns[column].offset;
	const size_t detail = offsetof(struct off_cpu_values, detail);
	const size_t times = offsetof(struct off_cpu_values, start_ns);
	union off_cpu_cell cell;

	if (offset < detail)
		memcpy(&cell, (const char *)off_cpu_group_of(store, row) + offset, sizeof(cell));
	else if (offset < times)
		memcpy(&cell, (const char *)off_cpu_detail_of(store, row) + offset - detail,
		       sizeof(cell));
	else if (offset < offsetof(struct off_cpu_values, cpu))
		memcpy(&cell, (const char *)row + offset - times, sizeof(cell));
	else
		cell.number = row->cpu == INT32_MIN ? RECORD_NULL : row->cpu;
	return cell;
}

void off_cpu_set_group(struct off_cpu_store *store, uint32_t number,
		       const struct off_cpu_group *group)
{
	struct off_cpu_group *kept = store->groups.members->pdata[number];

	/* It may now equal another. Both stay, and only the other can be looked up. */
	if (GPOINTER_TO_UINT(g_hash_table_lookup(store->groups.numbers, kept)) == number)
		g_hash_table_remove(store->groups.numbers, kept);
	*kept = *group;
	if (!g_hash_table_contains(store->groups.numbers, kept))
		g_hash_table_insert(store->groups.numbers, kept, GUINT_TO_POINTER(number));
}

const GArray *off_cpu_sorted(struct off_cpu_thread *thread)
{
	if (thread->is_unsorted)
		sort_by_time(thread->rows);
	thread->is_unsorted = false;
	return thread->rows;
}
