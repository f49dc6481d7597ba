#include "output/flamegraph.h"

#include <string.h>

#include "base/embedded.h"
#include "output/escape.h"
#include "output/format.h"

/* output/page/flamegraph.js has the first three too. */
#define MARGIN 10.0
#define PLOT_WIDTH 1180.0
#define CHARACTER_WIDTH 6.7
#define NARROWEST_FRAME 0.1

enum {
	BRIEF_NAME_WIDTH = 40, /* the label after a zoom, where the whole name does not fit */
	HEAD_HEIGHT = 56,
	FRAME_HEIGHT = 16
};

struct placed_frame {
	const struct call_node *node;
	int depth;
	int64_t before_ns; /* the time to its left */
};

static int compare_names(const void *left, const void *right)
{
	const struct placed_frame *a = left, *b = right;

	return strcmp(a->node->name, b->node->name);
}

/* The frames that are wide enough to see, level by level. */
static GArray *place_frames(const struct call_node *root)
{
	GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct placed_frame));
	const double narrowest_ns = (double)root->total_ns * NARROWEST_FRAME / PLOT_WIDTH;

	if (root->total_ns > 0)
		g_array_append_val(frames, (struct placed_frame){ .node = root });
	for (guint i = 0; i < frames->len; i++) {
		struct placed_frame next = g_array_index(frames, struct placed_frame, i);
		const guint first = frames->len;

		next.depth++;
		for (next.node = next.node->first_child; next.node;
		     next.node = next.node->next_sibling)
			if ((double)next.node->total_ns >= narrowest_ns)
				g_array_append_val(frames, next);
		qsort(&g_array_index(frames, struct placed_frame, first), frames->len - first,
		      sizeof(next), compare_names);
		for (guint j = first; j < frames->len; j++) {
			struct placed_frame *child = &g_array_index(frames, struct placed_frame, j);

			child->before_ns = next.before_ns;
			next.before_ns += child->node->total_ns;
		}
	}
	return frames;
}

static void write_colour_of_kind(FILE *out, const struct call_node *node)
{
	const int shade = (int)(g_str_hash(node->name) % 48);

	if (node->kind == CALL_USER)
		fprintf(out, "rgb(248,%d,%d)", 150 + shade, 70 + shade);
	else if (node->kind == CALL_KERNEL)
		fprintf(out, "rgb(240,%d,140)", 205 + shade / 2);
	else
		fputs(node->kind == CALL_STATE ? "rgb(140,203,239)" : "rgb(210,214,221)", out);
}

char *flamegraph_duration(int64_t ns)
{
	g_autofree char *text = format_duration((double)ns);
	GString *spelled = g_string_new(text);

	g_string_replace(spelled, " us", " µs", 1);
	return g_string_free(spelled, FALSE);
}

static void write_tooltip(FILE *out, const struct call_node *node, int64_t all_ns)
{
	g_autofree char *time = flamegraph_duration(node->total_ns);

	fputs("<title>", out);
	markup_write_text(out, node->name);
	fprintf(out, " (%s, %.2f%%)</title>", time, 100 * (double)node->total_ns / (double)all_ns);
}

static void write_frame(FILE *out, const struct placed_frame *frame, int64_t all_ns, int y)
{
	const struct call_node *node = frame->node;
	const double x = MARGIN + PLOT_WIDTH * (double)frame->before_ns / (double)all_ns;
	const double width = PLOT_WIDTH * (double)node->total_ns / (double)all_ns;
	const int characters = (int)((width - 6) / CHARACTER_WIDTH);
	g_autofree char *label = characters >= 3 ? format_function(node->name, characters) : NULL;
	g_autofree char *brief = format_function(node->name, BRIEF_NAME_WIDTH);

	fprintf(out, "<g data-before=\"%" G_GINT64_FORMAT "\" data-ns=\"%" G_GINT64_FORMAT,
		frame->before_ns, node->total_ns);
	if (strcmp(brief, node->name) != 0) {
		fputs("\" data-brief=\"", out);
		markup_write_text(out, brief);
	}
	fputs("\">", out);
	write_tooltip(out, node, all_ns);
	fprintf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"", x,
		y, width, FRAME_HEIGHT - 1);
	write_colour_of_kind(out, node);
	fprintf(out, "\"/><text x=\"%.2f\" y=\"%d\">", x + 3, y + 11);
	markup_write_text(out, label);
	fputs("</text></g>\n", out);
}

static void write_head(FILE *out, int height, const struct flamegraph_options *options)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flamegraph\" width=\"1200\" "
		"height=\"%d\" viewBox=\"0 0 1200 %d\" font-family=\"DejaVu Sans Mono, Menlo, "
		"monospace\" font-size=\"11\" fill=\"#1a1f29\">\n"
		"<style>%s</style>\n"
		"<rect class=\"paper\" width=\"1200\" height=\"%d\" fill=\"#fff\"/>\n"
		"<text x=\"10\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
		height, height, embedded_find("output/page/flamegraph.css")->text, height);
	markup_write_text(out, options->title);
	fputs("</text>\n<text x=\"10\" y=\"40\" fill=\"#5a6473\">", out);
	markup_write_text(out, options->subtitle);
	fputs("</text>\n", out);
}

void flamegraph_write(FILE *out, const struct call_node *root,
		      const struct flamegraph_options *options)
{
	g_autoptr(GArray) frames = place_frames(root);
	const struct placed_frame *placed = (const struct placed_frame *)(void *)frames->data;
	const int deepest = frames->len ? placed[frames->len - 1].depth : 0;
	const int bottom = HEAD_HEIGHT + deepest * FRAME_HEIGHT;

	write_head(out, bottom + FRAME_HEIGHT + (int)MARGIN, options);
	for (guint i = 0; i < frames->len; i++)
		write_frame(out, &placed[i], root->total_ns,
			    bottom - placed[i].depth * FRAME_HEIGHT);
	if (!frames->len)
		fprintf(out, "<text x=\"10\" y=\"%d\">No such time was recorded.</text>\n",
			bottom + 11);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
		embedded_find("output/page/flamegraph.js")->text);
}
