#include "model/derive/causes/call_tree.h"

#include "model/json_ids.h"

struct frame {
	struct call call;
	bool is_in_tree;
	uint32_t flags;
};

static const char frames_sql[] =
	"SELECT id, min(id) OVER (PARTITION BY function, module), inlined, has_name,"
	" role = 'program', role IN ('program', 'library', 'runtime') AND function != '[jit]',"
	" (role IN ('program', 'library')) * %d + (role = 'kernel') * %d + (role IN ('kernel', 'libc')) * %d + (SELECT total(CASE trait"
	"  WHEN 'unlock' THEN %d WHEN 'terminate' THEN %d WHEN 'gil_request' THEN %d"
	"  WHEN 'poll' THEN %d WHEN 'housekeeping' THEN %d WHEN 'spin' THEN %d WHEN 'signal' THEN %d END)"
	"  FROM frame_trait WHERE frame_id = id), role = 'runtime' FROM frame";

static int load_frames(sqlite3 *db, GHashTable *frames, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_format(db, &rows, err, frames_sql, STACK_HAS_PROGRAM, STACK_HAS_KERNEL,
				    STACK_ENDS_IN_SYSTEM, STACK_UNLOCKS, STACK_TERMINATES,
				    STACK_ASKS_FOR_GIL, STACK_POLLS, STACK_KEEPS_HOUSE, STACK_SPINS,
				    STACK_SIGNALS);

	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct frame frame = {
			.call = { .function = (uint32_t)sqlite3_column_int(rows, 1),
				  .is_inlined = sqlite3_column_int(rows, 2),
				  .has_name = sqlite3_column_int(rows, 3),
				  .is_runtime = sqlite3_column_int(rows, 7),
				  .is_own = sqlite3_column_int(rows, 4) },
			.is_in_tree = sqlite3_column_int(rows, 5),
			.flags = (uint32_t)sqlite3_column_int(rows, 6),
		};

		g_hash_table_insert(frames, GUINT_TO_POINTER(sqlite3_column_int(rows, 0)),
				    g_memdup2(&frame, sizeof(frame)));
	}
	return rc;
}

/* GLib's own hash of a pointer drops the upper half, which holds the parent. */
static guint hash_edge(gconstpointer edge)
{
	return (guint)((GPOINTER_TO_SIZE(edge) * 0x9e3779b97f4a7c15ULL) >> 32);
}

static uint32_t add_call(struct call_tree *tree, GHashTable *edges, uint32_t parent,
			 struct call call)
{
	void *edge = GSIZE_TO_POINTER((uint64_t)parent << 32 | call.function);
	const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(edges, edge));

	if (known)
		return known;
	call.parent = parent;
	call.depth = call_at(tree, parent)->depth + 1;
	g_hash_table_insert(edges, edge, GUINT_TO_POINTER(tree->calls->len));
	g_array_append_val(tree->calls, call);
	return tree->calls->len - 1;
}

static struct stack_info add_stack(struct call_tree *tree, GHashTable *edges, const GArray *ids)
{
	struct stack_info stack = { 0 };

	for (guint i = ids->len; i-- > 0;) {
		const struct frame *frame = g_hash_table_lookup(
			tree->frames, GUINT_TO_POINTER(g_array_index(ids, uint32_t, i)));

		if (!frame)
			continue;
		/* A request for the GIL further up was granted long ago. */
		if (frame->flags & STACK_HAS_PROGRAM)
			stack.flags &= ~STACK_ASKS_FOR_GIL;
		stack.flags = (stack.flags & ~STACK_ENDS_IN_SYSTEM) | frame->flags;
		if (frame->is_in_tree)
			stack.call = add_call(tree, edges, stack.call, frame->call);
	}
	return stack;
}

/* Each wait asks for its stacks several times, and the hash table would take most of the time. */
#define RECENT_STACKS 4096

struct recent_stack {
	uint32_t id;
	struct stack_info info;
};

int call_tree_load(struct call_tree *tree, sqlite3 *db, struct error *err)
{
	g_autoptr(GHashTable) edges = g_hash_table_new(hash_edge, NULL);
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc;

	tree->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tree->calls = g_array_set_size(g_array_new(false, true, sizeof(struct call)), 1);
	tree->stacks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	tree->recent = g_new0(struct recent_stack, RECENT_STACKS);
	rc = load_frames(db, tree->frames, err);
	if (rc == 0)
		rc = sql_prepare(db, "SELECT id, frames, status = 'complete' FROM stack", &rows,
				 err);
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		struct stack_info stack;

		json_ids_parse(ids, sql_column_text(rows, 1));
		stack = add_stack(tree, edges, ids);
		stack.flags |= sqlite3_column_int(rows, 2) ? STACK_IS_COMPLETE : 0;
		g_hash_table_insert(tree->stacks, GUINT_TO_POINTER(sqlite3_column_int(rows, 0)),
				    g_memdup2(&stack, sizeof(stack)));
	}
	return rc;
}

void call_tree_clear(struct call_tree *tree)
{
	g_array_unref(tree->calls);
	g_hash_table_unref(tree->frames);
	g_hash_table_unref(tree->stacks);
	g_free(tree->recent);
}

struct stack_info call_tree_stack(const struct call_tree *tree, uint32_t stack)
{
	struct recent_stack *recent = &tree->recent[stack % RECENT_STACKS];

	if (recent->id != stack) {
		const struct stack_info *info =
			g_hash_table_lookup(tree->stacks, GUINT_TO_POINTER(stack));

		*recent = (struct recent_stack){ stack, info ? *info : (struct stack_info){ 0 } };
	}
	return recent->info;
}

uint32_t call_tree_common_depth(const struct call_tree *tree, uint32_t a, uint32_t b)
{
	/* A call is added after its parent, so the higher number is never the ancestor. */
	while (a != b) {
		if (a > b)
			a = call_at(tree, a)->parent;
		else
			b = call_at(tree, b)->parent;
	}
	return call_at(tree, a)->depth;
}

uint32_t call_tree_function(const struct call_tree *tree, uint32_t frame)
{
	const struct frame *found = g_hash_table_lookup(tree->frames, GUINT_TO_POINTER(frame));

	return found ? found->call.function : 0;
}
