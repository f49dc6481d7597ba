#include "record/core/kernel_sums.h"

#include <errno.h>

union sum_key {
	struct {
		uint32_t thread, number;
	};
	gpointer whole;
};

struct kernel_sums {
	struct keeper *keeper;
	const char *map;
	size_t sum_size;
	GHashTable *written; /* by the whole key */
	union sum_key keys[MAP_BATCH_MOST];
	uint8_t batch[]; /* the sums of those keys */
};

static guint hash_key(gconstpointer whole)
{
	const union sum_key key = { .whole = (gpointer)whole };

	return key.thread * 4099 + key.number;
}

struct kernel_sums *kernel_sums_new(struct keeper *keeper, const char *map, size_t sum_size)
{
	struct kernel_sums *sums = g_malloc(sizeof(*sums) + MAP_BATCH_MOST * sum_size);

	/* Fetch it now, so that it outlives the keeper. */
	keeper_map(keeper, map);
	sums->keeper = keeper;
	sums->map = map;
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
	struct map_call batch = { .operation = MAP_READ_BATCH,
				  .key_size = sizeof(union sum_key),
				  .value_size = (uint32_t)sums->sum_size };
	struct map_call deletion = { MAP_DELETE, sizeof(union sum_key), 0, 1, 0 };
	int rc = 0;

	while (rc == 0) {
		batch.count = MAP_BATCH_MOST;
		rc = keeper_map_call(sums->keeper, sums->map, &batch, sums->keys, sums->batch);
		if (rc && rc != -ENOENT)
			return false;
		for (__u32 i = 0; i < batch.count; i++) {
			union sum_key key = sums->keys[i];
			const struct thread *thread = thread_by_id(threads, key.thread);

			/* A thread born since the last snapshot waits for the next. */
			if (thread && thread->ledger.interval_ns &&
			    visit(context, thread, key.number, sums->batch + i * sums->sum_size,
				  written_of(sums, key))) {
				deletion.count = 1;
				keeper_map_call(sums->keeper, sums->map, &deletion, &key, NULL);
				g_hash_table_remove(sums->written, key.whole);
			}
		}
	}
	return true;
}
