#include "analyze/compare/flame.h"

#include <string.h>

#include "analyze/part.h"

static void add_time(struct call_node *leaf, int64_t ns, bool is_base)
{
	call_node_add(leaf, is_base ? 0 : ns, is_base ? ns : 0);
}

/* Frames come root first. Runnable time is left out, as it depends on other programs. */
static int add_stacks(struct call_tree *tree, sqlite3 *db, bool is_base, struct error *err)
{
	struct call_node *node = &tree->root;
	g_autoptr(sqlite3_stmt) frames = NULL;
	int rc = sql_prepare(
		db,
		"SELECT function, kernel, position, state, total_ns, is_runtime FROM ("
		" SELECT state, stack_id, sum(total_ns) AS total_ns FROM stack_time"
		" WHERE state != 'runnable' GROUP BY 1, 2"
		") CROSS JOIN ("
		" SELECT s.id AS stack_id, j.key AS position, f.function, f.kernel,"
		"  f.role NOT IN ('program', 'library') AS is_runtime"
		" FROM stack s, json_each(s.frames) j CROSS JOIN frame f ON f.id = j.value"
		") USING (stack_id)"
		" ORDER BY stack_id, state, position DESC",
		&frames, err);

	while (rc >= 0 && (rc = sql_step(frames, err)) > 0) {
		const char *state = sql_column_text(frames, 3);
		const enum call_kind kind = sqlite3_column_int(frames, 1)   ? CALL_KERNEL
					    : sqlite3_column_int(frames, 5) ? CALL_RUNTIME
									    : CALL_USER;

		node = call_tree_child(tree, node, sql_column_text(frames, 0), kind);
		if (sqlite3_column_int(frames, 2) > 0)
			continue;
		if (strcmp(state, "running") != 0)
			node = call_tree_child(tree, node, state, CALL_STATE);
		add_time(node, sqlite3_column_int64(frames, 4), is_base);
		node = &tree->root;
	}
	return rc;
}

struct open_range {
	struct call_node *node;
	int64_t end_ns;
};

/* The innermost open range that contains start_ns to end_ns, or NULL. */
static struct call_node *enclosing(GArray *open, int64_t start_ns, int64_t end_ns)
{
	while (open->len) {
		const struct open_range *last =
			&g_array_index(open, struct open_range, open->len - 1);

		if (start_ns < last->end_ns && end_ns <= last->end_ns)
			return last->node;
		g_array_set_size(open, open->len - 1);
	}
	return NULL;
}

/* A trace has no stacks, but its ranges nest. */
static int add_ranges(struct call_tree *tree, sqlite3 *db, bool is_base, struct error *err)
{
	g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(struct open_range));
	g_autoptr(sqlite3_stmt) ranges = NULL;
	int64_t thread_id = 0;
	int rc = sql_prepare(db,
			     "SELECT thread_id, start_ns, end_ns, iif(role = 'step', 'step', name),"
			     " iif(role IN ('kernel', 'copy', 'collective'), 'device', 'host')"
			     " FROM trace_range WHERE role != 'overview' ORDER BY 1, 2, 3 DESC",
			     &ranges, err);

	while (rc >= 0 && (rc = sql_step(ranges, err)) > 0) {
		const int64_t start_ns = sqlite3_column_int64(ranges, 1);
		struct open_range range = { .end_ns = sqlite3_column_int64(ranges, 2) };
		struct call_node *parent;

		if (sqlite3_column_int64(ranges, 0) != thread_id)
			g_array_set_size(open, 0);
		thread_id = sqlite3_column_int64(ranges, 0);
		parent = enclosing(open, start_ns, range.end_ns);
		if (parent)
			add_time(parent, start_ns - range.end_ns, is_base);
		else
			parent = call_tree_child(tree, &tree->root, sql_column_text(ranges, 4),
						 CALL_THREAD);
		range.node = call_tree_child(tree, parent, sql_column_text(ranges, 3), CALL_USER);
		add_time(range.node, range.end_ns - start_ns, is_base);
		g_array_append_val(open, range);
	}
	return rc;
}

static int add_run(struct call_tree *tree, struct model *model, bool is_base, struct error *err)
{
	int rc;

	if (sql_int(model->db, "SELECT 1 FROM stack_time WHERE stack_id", 0))
		return add_stacks(tree, model->db, is_base, err);
	rc = parts_require(model, "trace_ranges", err);
	return rc < 0 ? rc : add_ranges(tree, model->db, is_base, err);
}

int compare_flame_graph(struct model *current, struct model *base, struct call_tree *tree,
			struct error *err)
{
	const int rc = add_run(tree, base, true, err);

	return rc < 0 ? rc : add_run(tree, current, false, err);
}
