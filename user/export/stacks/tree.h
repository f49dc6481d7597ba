/* Stacks as one tree of frames, so that those with the same callers share them. */
#pragma once

#include "export/stacks/reader.h"

struct stack_node {
	int32_t index;	/* from 0; a node comes after its parent */
	int32_t parent; /* -1 for a root */
	const struct frame *frame;
};

struct stack_tree {
	stack_reader *reader;
	GPtrArray *nodes;
	GHashTable *by_place, *by_stack;
	guint capacity;
	int64_t shortened; /* stacks that lost their callers, for want of room */
};

/* Past `capacity` nodes, a new stack keeps only its leaf, under "[summarised]". */
int stack_tree_open(struct stack_tree *tree, sqlite3 *db, guint capacity, struct error *err);
void stack_tree_close(struct stack_tree *tree);

/* The index of the stack's leaf. */
int32_t stack_tree_add(struct stack_tree *tree, int64_t stack_id);
