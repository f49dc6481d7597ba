#include "record/stacks/aging_table.h"

void aging_table_init(struct aging_table *table, GDestroyNotify free_value)
{
	table->recent = g_hash_table_new_full(NULL, NULL, NULL, free_value);
	table->old = g_hash_table_new_full(NULL, NULL, NULL, free_value);
}

void aging_table_clear(struct aging_table *table)
{
	g_hash_table_unref(table->recent);
	g_hash_table_unref(table->old);
}

void aging_table_put(struct aging_table *table, uint64_t key, void *value)
{
	g_hash_table_insert(table->recent, GSIZE_TO_POINTER(key), value);
}

void *aging_table_get(struct aging_table *table, uint64_t key)
{
	void *value = g_hash_table_lookup(table->recent, GSIZE_TO_POINTER(key));

	if (!value && g_hash_table_steal_extended(table->old, GSIZE_TO_POINTER(key), NULL, &value))
		aging_table_put(table, key, value);
	return value;
}

void aging_table_remove(struct aging_table *table, uint64_t key)
{
	g_hash_table_remove(table->recent, GSIZE_TO_POINTER(key));
	g_hash_table_remove(table->old, GSIZE_TO_POINTER(key));
}

void aging_table_turn(struct aging_table *table)
{
	GHashTable *emptied = table->old;

	g_hash_table_remove_all(emptied);
	table->old = table->recent;
	table->recent = emptied;
}
