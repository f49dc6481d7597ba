#include "record/core/kernel_sums.h"

#include <bpf/bpf.h>
#include <errno.h>

#define BATCH 512

union sum_key {
	struct {
		uint32_t thread, number;
	};
	gpointer whole;
};

struct kernel_sums {
	int map_fd;
	size_t sum_size;
	GHashTable *written; /* by the whole key */
	union sum_key keys[BATCH];
	uint8_t batch[]; /* the sums of those keys */
};

static guint hash_key(gconstpointer whole)
{
	const union sum_key key = { .whole = (gpointer)whole };

	return key.thread * 4099 + key.number;
}

struct kernel_sums *kernel_sums_new(int map_fd, size_t sum_size)
{
	struct kernel_sums *sums = g_malloc(sizeof(*sums) + BATCH * sum_size);

	sums->map_fd = map_fd;
	sums->sum_size = sum_size;
	sums->written = g_hash_table_new_full(hash_key, NULL, NULL, g_free);
	return sums;
}

void kernel_sums_free(struct kernel_sums *sums)
{
	if (sums)
		g_hash_table_destroy(sums->written);
	g_free(sums);
}

static void *written_of(struct kernel_sums *sums, union sum_key key)
{
	void *written = g_hash_table_lookup(sums->written, key.whole);

	if (!written) {
		written = g_malloc0(sums->sum_size);
		g_hash_table_insert(sums->written, key.whole, written);
	}
	return written;
}

bool kernel_sums_read(struct kernel_sums *sums, const struct threads *threads, sum_visitor *visit,
		      void *context)
{
	uint64_t position = 0;
	int rc = 0;

	for (void *from = NULL; rc == 0; from = &position) {
		__u32 count = BATCH;

		rc = bpf_map_lookup_batch(sums->map_fd, from, &position, sums->keys, sums->batch,
					  &count, NULL);
		if (rc && rc != -ENOENT)
			return false;
		for (__u32 i = 0; i < count; i++) {
			const union sum_key key = sums->keys[i];
			const struct thread *thread = thread_by_id(threads, key.thread);

			/* A thread born since the last snapshot waits for the next. */
			if (thread && thread->ledger.interval_ns &&
			    visit(context, thread, key.number, sums->batch + i * sums->sum_size,
				  written_of(sums, key))) {
				bpf_map_delete_elem(sums->map_fd, &key);
				g_hash_table_remove(sums->written, key.whole);
			}
		}
	}
	return true;
}
