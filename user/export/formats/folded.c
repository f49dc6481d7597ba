/* Folded stacks: "thread;root;...;leaf NANOSECONDS" on each line. */
#include <string.h>

#include "base/text.h"
#include "export/stacks/profile.h"

/* Lines are merged and sorted in batches of this size. Readers add up one that recurs. */
#define BATCH_BYTES (32 << 20)
#define LINE_OVERHEAD_BYTES 100

struct folding {
	FILE *out;
	GPtrArray *names; /* by frame number */
	GTree *lines;	  /* to nanoseconds */
	size_t bytes;
};

static char *folded_name(const char *name)
{
	return g_strdelimit(text_printable(name), ";", ':');
}

static const char *name_of_frame(struct folding *folding, const struct frame *frame)
{
	if (frame->number >= folding->names->len)
		g_ptr_array_set_size(folding->names, (int)frame->number + 1);
	if (!folding->names->pdata[frame->number])
		folding->names->pdata[frame->number] = folded_name(frame->function);
	return folding->names->pdata[frame->number];
}

static gboolean write_line(gpointer line, gpointer ns, gpointer out)
{
	return fprintf(out, "%s %zu\n", (const char *)line, GPOINTER_TO_SIZE(ns)) < 0;
}

static void write_batch(struct folding *folding)
{
	g_tree_foreach(folding->lines, write_line, folding->out);
	g_tree_remove_all(folding->lines);
	folding->bytes = 0;
}

static void add_row(const struct profile_row *row, void *context)
{
	struct folding *folding = context;
	g_autofree char *thread = folded_name(row->thread);
	g_autofree char *state = profile_state_frame(row);
	g_autoptr(GString) line = g_string_new(thread);
	gsize before_ns;

	for (guint i = row->frames->len; i-- > 0;) {
		const struct frame *frame = row->frames->pdata[i];

		g_string_append_c(line, ';');
		g_string_append(line, name_of_frame(folding, frame));
		if (frame->kernel)
			g_string_append(line, "_[k]");
	}
	if (state) {
		g_autofree char *name = folded_name(state);

		g_string_append_printf(line, ";%s", name);
	}
	before_ns = GPOINTER_TO_SIZE(g_tree_lookup(folding->lines, line->str));
	g_tree_insert(folding->lines, g_strdup(line->str),
		      GSIZE_TO_POINTER(before_ns + (gsize)row->total_ns));
	if (!before_ns)
		folding->bytes += line->len + LINE_OVERHEAD_BYTES;
	if (folding->bytes > BATCH_BYTES)
		write_batch(folding);
}

static int compare_lines(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused)
{
	return strcmp(a, b);
}

int export_folded(const struct export_request *request, FILE *out, struct error *err)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GTree) lines = g_tree_new_full(compare_lines, NULL, g_free, NULL);
	g_autoptr(stack_reader) stacks = NULL;
	struct folding folding = { .out = out, .names = names, .lines = lines };
	int rc = stack_reader_open(request->model->db, &stacks, err);

	if (rc == 0)
		rc = profile_walk(request, stacks, add_row, &folding, err);
	if (rc == 0)
		write_batch(&folding);
	return rc;
}
