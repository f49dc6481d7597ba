#include "record/stacks/unwind/kernel_tables.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

/* Rows are given up this far ahead of being overwritten, as a walk may be reading them. */
#define ROW_MARGIN (UNWIND_MAX_ROWS / 8)
/* So that a generation is never mistaken for the start of a range. */
#define FIRST_GENERATION (1ULL << 63)

enum {
	RANGES,
	CHUNKS,
	ROWS,
	RULES,
	SEEN,
	ARRAYS
};

static const struct {
	const char *name;
	size_t size;
} arrays[ARRAYS] = {
	[RANGES] = { "unwind_ranges", UNWIND_MAX_RANGES * sizeof(struct unwind_range) },
	[CHUNKS] = { "unwind_chunks", UNWIND_MAX_CHUNKS * sizeof(uint64_t) },
	[ROWS] = { "unwind_rows", UNWIND_MAX_ROWS * sizeof(struct unwind_row) },
	[RULES] = { "unwind_rules", UNWIND_MAX_RULES * sizeof(struct unwind_rule) },
	[SEEN] = { "stack_seen", UNWIND_SEEN_KEYS * sizeof(uint64_t) },
};

struct loaded_chunk {
	uint32_t chunk;
	uint64_t position; /* counts on when the ring comes round */
};

struct kernel_tables {
	void *mapped[ARRAYS];
	struct keeper *keeper;
	const struct rules *rules;
	size_t rule_count;
	uint32_t next_chunk, next_range;
	uint64_t row_position, generation;
	GQueue loaded; /* loaded_chunk, oldest first */
};

static void copy_new_rules(struct kernel_tables *tables)
{
	struct unwind_rule *rules = tables->mapped[RULES];

	for (; tables->rule_count < rules_count(tables->rules); tables->rule_count++)
		rules[tables->rule_count] = *rules_get(tables->rules, tables->rule_count);
}

struct kernel_tables *kernel_tables_open(struct keeper *keeper, const struct rules *rules)
{
	struct kernel_tables *tables = g_new0(struct kernel_tables, 1);

	tables->rules = rules;
	tables->next_chunk = CHUNK_FIRST_REAL;
	tables->generation = FIRST_GENERATION;
	tables->keeper = keeper;
	for (int i = 0; i < ARRAYS; i++) {
		void *mapped = mmap(NULL, arrays[i].size, PROT_READ | PROT_WRITE, MAP_SHARED,
				    keeper_map(keeper, arrays[i].name), 0);
		int cause = errno;

		if (mapped == MAP_FAILED) {
			kernel_tables_close(tables);
			errno = cause;
			return NULL;
		}
		tables->mapped[i] = mapped;
	}
	copy_new_rules(tables);
	return tables;
}

void kernel_tables_close(struct kernel_tables *tables)
{
	if (!tables)
		return;
	for (int i = 0; i < ARRAYS; i++)
		if (tables->mapped[i])
			munmap(tables->mapped[i], arrays[i].size);
	g_queue_clear_full(&tables->loaded, g_free);
	g_free(tables);
}

uint32_t kernel_tables_reserve(struct kernel_tables *tables, size_t chunks)
{
	if (chunks > UNWIND_MAX_CHUNKS - tables->next_chunk)
		return CHUNK_NO_ROOM;
	tables->next_chunk += chunks;
	return tables->next_chunk - chunks;
}

static void set_chunk(struct kernel_tables *tables, uint32_t chunk, uint64_t value)
{
	__atomic_store_n((uint64_t *)tables->mapped[CHUNKS] + chunk, value, __ATOMIC_RELEASE);
}

static void give_up_old_rows(struct kernel_tables *tables)
{
	const struct loaded_chunk *oldest;

	while ((oldest = g_queue_peek_head(&tables->loaded)) &&
	       tables->row_position - oldest->position > UNWIND_MAX_ROWS - ROW_MARGIN) {
		set_chunk(tables, oldest->chunk, 0);
		g_free(g_queue_pop_head(&tables->loaded));
	}
}

void kernel_tables_load_chunk(struct kernel_tables *tables, uint32_t chunk, const GArray *rows)
{
	size_t first = tables->row_position % UNWIND_MAX_ROWS;
	struct loaded_chunk loaded = { .chunk = chunk };

	if (((const uint64_t *)tables->mapped[CHUNKS])[chunk])
		return;
	if (first + rows->len > UNWIND_MAX_ROWS) {
		tables->row_position += UNWIND_MAX_ROWS - first;
		first = 0;
	}
	loaded.position = tables->row_position;
	tables->row_position += rows->len;
	give_up_old_rows(tables);
	copy_new_rules(tables);
	memcpy((struct unwind_row *)tables->mapped[ROWS] + first, rows->data,
	       rows->len * sizeof(struct unwind_row));
	set_chunk(tables, chunk, UNWIND_CHUNK(first, rows->len));
	g_queue_push_tail(&tables->loaded, g_memdup2(&loaded, sizeof(loaded)));
}

uint64_t kernel_tables_generation(const struct kernel_tables *tables)
{
	return tables->generation;
}

/* The ring is written in order, so an older image's generation is overwritten before its ranges. */
uint64_t kernel_tables_load_image(struct kernel_tables *tables, uint64_t image,
				  const GArray *ranges, const struct interpreter *interpreter)
{
	struct unwind_image value = {
		.generation = ++tables->generation,
		.range_count = MIN(ranges->len, UNWIND_MAX_IMAGE_RANGES),
		.interpreter = *interpreter,
	};
	struct unwind_range *head;

	if (tables->next_range + 1 + value.range_count > UNWIND_MAX_RANGES)
		tables->next_range = 0;
	head = (struct unwind_range *)tables->mapped[RANGES] + tables->next_range;
	*head = (struct unwind_range){ .start = value.generation };
	for (size_t i = 0; i < value.range_count; i++)
		head[1 + i] = g_array_index(ranges, struct unwind_range, i);
	value.first_range = tables->next_range + 1;
	tables->next_range = value.first_range + value.range_count;
	/* If this fails, the kernel goes on handing over, and it is tried again. */
	keeper_map_update(tables->keeper, "unwind_images", &image, &value);
	return value.generation;
}

void kernel_tables_forget_key(struct kernel_tables *tables, uint64_t key)
{
	((volatile uint64_t *)tables->mapped[SEEN])[key % UNWIND_SEEN_KEYS] = 0;
}

void kernel_tables_forget_keys(struct kernel_tables *tables)
{
	for (uint64_t key = 0; key < UNWIND_SEEN_KEYS; key++)
		kernel_tables_forget_key(tables, key);
}
