/* The stacks that the rest of the page refers to, as one tree. */
#include "export/page/page.h"
#include "output/format.h"

static void write_frame(struct page *page, const struct frame *frame)
{
	g_autofree char *function = format_function(frame->function, PAGE_NAME_WIDTH);
	const int64_t values[] = {
		page_string(page, function),
		page_string(page, frame->module),
		page_string(page, frame->file),
		frame->line,
		frame->inlined,
		page_string(page, frame->kernel ? "kernel" : frame->role),
	};

	page_write_row(page, values, G_N_ELEMENTS(values));
}

int page_write_stacks(struct page *page, struct error *err)
{
	g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
	const GPtrArray *nodes = page->stacks.nodes;

	page_begin_list(page, "frames");
	for (guint i = 0; i < nodes->len; i++) {
		const struct stack_node *node = nodes->pdata[i];

		if (!g_hash_table_contains(indexes, node->frame)) {
			g_hash_table_insert(indexes, (void *)node->frame,
					    GUINT_TO_POINTER(g_hash_table_size(indexes)));
			write_frame(page, node->frame);
		}
	}
	json_end(&page->json);
	page_begin_list(page, "nodes");
	for (guint i = 0; i < nodes->len; i++) {
		const struct stack_node *node = nodes->pdata[i];

		json_int(&page->json, NULL, node->parent);
		json_int(&page->json, NULL,
			 GPOINTER_TO_UINT(g_hash_table_lookup(indexes, node->frame)));
	}
	json_end(&page->json);
	page_note_cut(page, "the callers in",
		      g_hash_table_size(page->stacks.by_stack) - page->stacks.shortened,
		      g_hash_table_size(page->stacks.by_stack),
		      "stacks. The lighter ones keep their leaf, under [summarised]");
	return stack_reader_status(page->stacks.reader, err);
}

int page_write_spinning(struct page *page, struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(page->model->db, "SELECT * FROM spinning_stack", &rows, err);

	page_begin_list(page, "spinning");
	while (rc >= 0 && (rc = sql_step(rows, err)) > 0) {
		const struct stack_node *leaf = g_hash_table_lookup(
			page->stacks.by_stack, GSIZE_TO_POINTER(sqlite3_column_int64(rows, 0)));

		if (leaf)
			page_write_row(page, &(int64_t){ leaf->index }, 1);
	}
	json_end(&page->json);
	return rc;
}
