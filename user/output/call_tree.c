#include "output/call_tree.h"

/* Names are interned, so their addresses stand for them. */
static guint node_hash(gconstpointer key)
{
	const struct call_node *node = key;

	return (guint)(((uintptr_t)node->parent >> 4) * 2654435761U + (uintptr_t)node->name);
}

static gboolean node_equal(gconstpointer left, gconstpointer right)
{
	const struct call_node *a = left, *b = right;

	return a->parent == b->parent && a->name == b->name;
}

struct call_tree *call_tree_new(void)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);

	tree->root = (struct call_node){ .name = "all", .kind = CALL_THREAD };
	tree->nodes = g_hash_table_new_full(node_hash, node_equal, g_free, NULL);
	tree->names = g_string_chunk_new(1 << 16);
	return tree;
}

void call_tree_free(struct call_tree *tree)
{
	g_hash_table_unref(tree->nodes);
	g_string_chunk_free(tree->names);
	g_free(tree);
}

struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
				  const char *name, enum call_kind kind)
{
	const struct call_node wanted = {
		.name = g_string_chunk_insert_const(tree->names, name),
		.kind = kind,
		.parent = parent,
		.next_sibling = parent->first_child,
	};
	struct call_node *node = g_hash_table_lookup(tree->nodes, &wanted);

	if (!node) {
		node = g_memdup2(&wanted, sizeof(wanted));
		parent->first_child = node;
		g_hash_table_add(tree->nodes, node);
	}
	return node;
}

void call_node_add(struct call_node *leaf, int64_t total_ns, int64_t baseline_ns)
{
	for (struct call_node *node = leaf; node; node = node->parent) {
		node->total_ns += total_ns;
		node->baseline_ns += baseline_ns;
	}
}
