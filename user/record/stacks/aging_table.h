/* A hash table by 64-bit key. Each turn drops the entries that were not used since the last. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct aging_table {
	GHashTable *recent, *old;
};

void aging_table_init(struct aging_table *table, GDestroyNotify free_value);
void aging_table_clear(struct aging_table *table);
void aging_table_put(struct aging_table *table, uint64_t key, void *value);
/* NULL if there is none. */
void *aging_table_get(struct aging_table *table, uint64_t key);
void aging_table_remove(struct aging_table *table, uint64_t key);
void aging_table_turn(struct aging_table *table);
