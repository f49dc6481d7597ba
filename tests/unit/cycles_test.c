#include "base/cycles.h"

#include <criterion/criterion.h>

static void link_nodes(GHashTable *next, size_t from, size_t to)
{
	g_hash_table_insert(next, GSIZE_TO_POINTER(from), GSIZE_TO_POINTER(to));
}

static size_t lowest_of(GHashTable *members, size_t node)
{
	return GPOINTER_TO_SIZE(g_hash_table_lookup(members, GSIZE_TO_POINTER(node)));
}

Test(cycles, what_leads_into_a_cycle_or_nowhere_is_no_member)
{
	static const size_t leads_to[] = { 0, 5, 2, 1, 6, 6, 7, 5, 9, 99, 0 };
	static const size_t lowest[] = { 0, 0, 2, 0, 0, 5, 5, 5, 0, 0, 0 };
	g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) members = NULL;

	for (size_t node = 1; node < G_N_ELEMENTS(leads_to); node++)
		link_nodes(next, node, leads_to[node]);
	members = cycles_find(next);
	cr_assert_eq(g_hash_table_size(members), 4);
	for (size_t node = 1; node < G_N_ELEMENTS(lowest); node++)
		cr_assert_eq(lowest_of(members, node), lowest[node], "node %zu", node);
}

/* Walking from every node would take 10^10 steps. */
Test(cycles, a_long_ring_with_a_long_tail, .timeout = 60)
{
	const size_t size = 100000;
	g_autoptr(GHashTable) next = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) members = NULL;

	for (size_t node = 1; node < 2 * size; node++)
		link_nodes(next, node, node + 1);
	link_nodes(next, 2 * size, size + 1);
	members = cycles_find(next);
	cr_assert_eq(g_hash_table_size(members), size);
	cr_assert_eq(lowest_of(members, 2 * size), size + 1);
}
