#include "record/inject/mpi_table.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 64
#define MOST_CAPACITY (1 << 18)

static size_t slot_bytes(const struct table *table)
{
	return sizeof(uint64_t) + table->value_bytes;
}

static uint64_t *slot_at(const struct table *table, size_t index)
{
	return table->slots + (index & (table->capacity - 1)) * (slot_bytes(table) / 8);
}

static size_t home_of(uint64_t key)
{
	return key * 0x9e3779b97f4a7c15 >> 40;
}

/* Of the key, or of the free slot where it belongs. */
static size_t index_of(const struct table *table, uint64_t key)
{
	size_t index = home_of(key);

	while (*slot_at(table, index) && *slot_at(table, index) != key)
		index++;
	return index;
}

void *table_find(const struct table *table, uint64_t key)
{
	uint64_t *slot = table->used ? slot_at(table, index_of(table, key)) : NULL;

	return slot && *slot ? slot + 1 : NULL;
}

static void grow(struct table *table)
{
	struct table grown = *table;

	grown.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
	grown.slots =
		grown.capacity > MOST_CAPACITY ? NULL : calloc(grown.capacity, slot_bytes(table));
	if (!grown.slots)
		return;
	for (size_t i = 0; i < table->capacity; i++) {
		const uint64_t *slot = slot_at(table, i);

		if (*slot)
			memcpy(slot_at(&grown, index_of(&grown, *slot)), slot, slot_bytes(table));
	}
	free(table->slots);
	*table = grown;
}

void *table_find_or_add(struct table *table, uint64_t key)
{
	uint64_t *slot = table_find(table, key);

	if (slot || !key)
		return slot;
	if (2 * table->used >= table->capacity)
		grow(table);
	if (2 * table->used >= table->capacity)
		return NULL;
	slot = slot_at(table, index_of(table, key));
	memset(slot + 1, 0, table->value_bytes);
	*slot = key;
	table->used++;
	return slot + 1;
}

/* Later keys of the same run move up into the gap, so that no search stops short of them. */
void table_remove(struct table *table, uint64_t key)
{
	const size_t mask = table->capacity - 1;
	size_t gap;

	if (!table_find(table, key))
		return;
	gap = index_of(table, key);
	for (size_t next = gap + 1; *slot_at(table, next); next++) {
		if (((next - home_of(*slot_at(table, next))) & mask) >= next - gap) {
			memcpy(slot_at(table, gap), slot_at(table, next), slot_bytes(table));
			gap = next;
		}
	}
	*slot_at(table, gap) = 0;
	table->used--;
}
