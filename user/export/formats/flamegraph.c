#include "output/flamegraph.h"
#include "export/stacks/profile.h"

/* Bounds the memory. Rows come heaviest first, so those past it are too narrow to draw. */
enum {
	MAX_NODES = 1000000
};

static void add_row(const struct profile_row *row, void *context)
{
	struct call_tree *tree = context;
	g_autofree char *state = profile_state_frame(row);
	struct call_node *node = call_tree_child(tree, &tree->root, row->thread, CALL_THREAD);

	for (guint i = row->frames->len; i-- > 0;) {
		const struct frame *frame = row->frames->pdata[i];

		if (g_hash_table_size(tree->nodes) >= MAX_NODES) {
			node = call_tree_child(tree, node, "[summarised]", CALL_THREAD);
			break;
		}
		node = call_tree_child(tree, node, frame->function,
				       frame->kernel ? CALL_KERNEL : CALL_USER);
	}
	if (state)
		node = call_tree_child(tree, node, state, CALL_STATE);
	call_node_add(node, row->total_ns, 0);
}

static void draw(const struct export_request *request, const struct call_node *root, FILE *out)
{
	static const char *const meanings[] = {
		[WEIGHT_WALL] = "wall time",
		[WEIGHT_CPU] = "CPU time",
		[WEIGHT_WAIT] = "waiting time",
	};
	g_autofree char *subject = export_subject(request->model->db);
	g_autofree char *narrowed = model_text(request->model->db, "narrowed");
	g_autofree char *total = flamegraph_duration(root->total_ns);
	g_autofree char *title = g_strdup_printf("%s: %s", subject, meanings[request->weight]);
	g_autofree char *subtitle = g_strdup_printf(
		"%s over all threads%s%s. Widths are estimates where they come from samples.",
		total, narrowed ? ", narrowed to " : "", narrowed ? narrowed : "");

	flamegraph_write(out, root,
			 &(struct flamegraph_options){ .title = title, .subtitle = subtitle });
}

int export_flamegraph(const struct export_request *request, FILE *out, struct error *err)
{
	g_autoptr(stack_reader) stacks = NULL;
	g_autoptr(CallTree) tree = call_tree_new();
	int rc = stack_reader_open(request->model->db, &stacks, err);

	if (rc == 0)
		rc = profile_walk(request, stacks, add_row, tree, err);
	if (rc == 0)
		draw(request, &tree->root, out);
	return rc;
}
