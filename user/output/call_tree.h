/* Stacks merged from their roots, by name: what a flame graph draws. */
#pragma once

#include <stdint.h>

enum call_kind {
	CALL_USER,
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

struct call_tree;

struct call_tree *call_tree_new(void);
void call_tree_free(struct call_tree *tree);

/* The node named "all". */
struct call_node *call_tree_root(struct call_tree *tree);

/* Finds or makes a child. The name is copied. */
struct call_node *call_tree_child(struct call_tree *tree, struct call_node *parent,
				  const char *name, enum call_kind kind);

/* Adds time to a leaf and to all above it. */
void call_node_add(struct call_node *leaf, int64_t total_ns, int64_t baseline_ns);
