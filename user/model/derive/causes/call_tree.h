/*
 * All stacks as one tree of functions, without the frames of the kernel, libc, interpreters and
 * unnamed JIT code.
 */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* What the roles and traits of a stack's frames say. */
enum stack_flag {
	STACK_HAS_KERNEL = 1 << 0,
	STACK_HAS_PROGRAM = 1 << 1, /* or a library */
	STACK_UNLOCKS = 1 << 2,
	STACK_TERMINATES = 1 << 3,
	STACK_ASKS_FOR_GIL = 1 << 4,
	STACK_POLLS = 1 << 5,
	STACK_KEEPS_HOUSE = 1 << 6,
	STACK_ENDS_IN_SYSTEM = 1 << 7, /* its first frame is the kernel's or libc's */
	STACK_IS_COMPLETE = 1 << 8,
	STACK_SPINS = 1 << 9,
	STACK_SIGNALS = 1 << 10,
};

/* Node 0 is the root, and stands for a stack that is missing. */
struct call {
	uint32_t parent, depth;
	uint32_t function; /* the id of a frame of that function */
	bool is_own;	   /* its role is `program` */
	bool is_runtime, is_inlined, has_name;
};

struct stack_info {
	uint32_t call; /* its innermost one */
	uint32_t flags;
};

struct call_tree {
	GArray *calls;
	GHashTable *frames;
	GHashTable *stacks; /* of struct stack_info, by id */
	struct recent_stack *recent;
};

/* Clear the tree even on failure. */
int call_tree_load(struct call_tree *tree, sqlite3 *db, struct error *err);
void call_tree_clear(struct call_tree *tree);

struct stack_info call_tree_stack(const struct call_tree *tree, uint32_t stack);

/* What the calls of that frame have as their `function`; 0 if there is no such frame. */
uint32_t call_tree_function(const struct call_tree *tree, uint32_t frame);

/* The depth of the deepest call that both lie under. */
uint32_t call_tree_common_depth(const struct call_tree *tree, uint32_t a, uint32_t b);

static inline const struct call *call_at(const struct call_tree *tree, uint32_t call)
{
	return &g_array_index(tree->calls, struct call, call);
}
