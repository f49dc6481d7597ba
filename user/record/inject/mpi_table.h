/* A hash table for code inside an app, where GLib is not. A value moves when the table changes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct table {
	size_t value_bytes; /* a multiple of 8 */
	size_t used, capacity;
	uint64_t *slots; /* each is a key, which is never 0, and then its value */
};

static inline uint64_t mix(uint64_t hash, uint64_t number)
{
	hash = (hash ^ number) * 0x9e3779b97f4a7c15 + 1;
	return (hash ^ hash >> 29) ?: 1;
}

void *table_find(const struct table *table, uint64_t key);

/* A new value is zeroed. NULL if the table is at its limit, or memory is short. */
void *table_find_or_add(struct table *table, uint64_t key);

void table_remove(struct table *table, uint64_t key);
