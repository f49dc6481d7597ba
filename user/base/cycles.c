#include "base/cycles.h"

static void add_cycle(GHashTable *members, GHashTable *next, void *entry)
{
	void *lowest = entry;

	for (void *node = entry; (node = g_hash_table_lookup(next, node)) != entry;)
		lowest = GSIZE_TO_POINTER(MIN(GPOINTER_TO_SIZE(lowest), GPOINTER_TO_SIZE(node)));
	for (void *node = entry; g_hash_table_insert(members, node, lowest);)
		node = g_hash_table_lookup(next, node);
}

GHashTable *cycles_find(GHashTable *next)
{
	g_autoptr(GHashTable) reached_from = g_hash_table_new(NULL, NULL);
	GHashTable *members = g_hash_table_new(NULL, NULL);
	GHashTableIter each;
	void *start;

	g_hash_table_iter_init(&each, next);
	while (g_hash_table_iter_next(&each, &start, NULL)) {
		void *node = start;

		/*
		 * A walk ends at a node that was seen before. If this walk saw it, it closes a
		 * cycle.
		 */
		for (; node && !g_hash_table_contains(reached_from, node);
		     node = g_hash_table_lookup(next, node))
			g_hash_table_insert(reached_from, node, start);
		if (node && g_hash_table_lookup(reached_from, node) == start)
			add_cycle(members, next, node);
	}
	return members;
}
