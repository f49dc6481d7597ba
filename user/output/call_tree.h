/* Stacks merged from their roots, by name: what a flame graph draws. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum call_kind {
	CALL_USER,
	CALL_RUNTIME, /* user code that is not the program's own */
	CALL_KERNEL,
	CALL_THREAD,
	CALL_STATE
};

struct call_node {
	const char *name;
	enum call_kind kind;
	int64_t total_ns;    /* its own and its descendants' */
	int64_t baseline_ns; /* the same, in the run that it is compared with */
	struct call_node *parent, *first_child, *next_sibling;
};

struct call_tree {
	struct call_node root; /* named "all" */
	GHashTable *nodes;     /* a set, by parent and name */
	GStringChunk *names;
};

typedef struct call_tree CallTree; /* for g_autoptr */

struct call_tree *call_tree_new(void);
void call_tree_free(struct call_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* Finds or makes a child. The name is copied. */
struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
				  const char *name, enum call_kind kind);

/* Adds time to a leaf and to all above it. */
void call_node_add(struct call_node *leaf, int64_t total_ns, int64_t baseline_ns);
