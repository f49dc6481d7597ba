#include "export/stacks/tree.h"

static guint place_hash(gconstpointer key)
{
	const struct stack_node *node = key;

	return (guint)node->parent * 2654435761U + node->frame->number;
}

static gboolean place_equal(gconstpointer left, gconstpointer right)
{
	const struct stack_node *a = left, *b = right;

	return a->parent == b->parent && a->frame == b->frame;
}

int stack_tree_open(struct stack_tree *tree, sqlite3 *db, guint capacity, struct error *err)
{
	*tree = (struct stack_tree){
		.nodes = g_ptr_array_new_with_free_func(g_free),
		.by_place = g_hash_table_new(place_hash, place_equal),
		.by_stack = g_hash_table_new(NULL, NULL),
		.capacity = capacity,
	};
	return stack_reader_open(db, &tree->reader, err);
}

void stack_tree_close(struct stack_tree *tree)
{
	g_clear_pointer(&tree->by_stack, g_hash_table_unref);
	g_clear_pointer(&tree->by_place, g_hash_table_unref);
	g_clear_pointer(&tree->nodes, g_ptr_array_unref);
	g_clear_pointer(&tree->reader, stack_reader_close);
}

static struct stack_node *child_of(struct stack_tree *tree, const struct stack_node *parent,
				   const struct frame *frame)
{
	const struct stack_node wanted = { .index = (int32_t)tree->nodes->len,
					   .parent = parent ? parent->index : -1,
					   .frame = frame };
	struct stack_node *node = g_hash_table_lookup(tree->by_place, &wanted);

	if (!node) {
		node = g_memdup2(&wanted, sizeof(wanted));
		g_ptr_array_add(tree->nodes, node);
		g_hash_table_add(tree->by_place, node);
	}
	return node;
}

static struct stack_node *add_stack(struct stack_tree *tree, int64_t stack_id)
{
	const GPtrArray *frames = stack_reader_frames(tree->reader, stack_id);
	const struct frame *leaf = frames->pdata[0];
	struct stack_node *node = NULL;

	if (tree->nodes->len < tree->capacity || frames->len == 1) {
		for (guint i = frames->len - 1; i > 0; i--)
			node = child_of(tree, node, frames->pdata[i]);
	} else {
		tree->shortened++;
		frames = stack_reader_frames(tree->reader, SUMMARISED_STACK);
		node = child_of(tree, NULL, frames->pdata[0]);
	}
	return child_of(tree, node, leaf);
}

int32_t stack_tree_add(struct stack_tree *tree, int64_t stack_id)
{
	struct stack_node *leaf = g_hash_table_lookup(tree->by_stack, GSIZE_TO_POINTER(stack_id));

	if (!leaf) {
		leaf = add_stack(tree, stack_id);
		g_hash_table_insert(tree->by_stack, GSIZE_TO_POINTER(stack_id), leaf);
	}
	return leaf->index;
}
