#include "output/flamegraph.h"

#include <math.h>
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

/* From grey to orange for more time, or to blue for less. Twice or half is the full colour. */
static void write_colour_of_change(FILE *out, const struct call_node *node)
{
	static const int same[] = { 228, 230, 234 }, worse[] = { 240, 130, 50 },
			 better[] = { 86, 170, 233 };
	const int *full = node->total_ns > node->baseline_ns ? worse : better;
	const double strength = fmin(1, 2 * fabs((double)(node->total_ns - node->baseline_ns)) /
						(double)MAX(node->total_ns, node->baseline_ns));

	for (int i = 0; i < 3; i++)
		fprintf(out, "%s%.0f", i ? "," : "rgb(", same[i] + strength * (full[i] - same[i]));
	fputc(')', out);
}

static void write_tooltip(FILE *out, const struct call_node *node, int64_t all_ns,
			  bool differential)
{
	g_autofree char *time = format_duration(node->total_ns);
	g_autofree char *baseline = format_duration(node->baseline_ns);

	fputs("<title>", out);
	markup_write_text(out, node->name);
	fprintf(out, " (%s, %.2f%%", time, 100 * (double)node->total_ns / (double)all_ns);
	if (differential)
		fprintf(out, "; was %s", baseline);
	fputs(")</title>", out);
}

static void write_frame(FILE *out, const struct placed_frame *frame, int64_t all_ns, int y,
			bool differential)
{
	const struct call_node *node = frame->node;
	const double x = MARGIN + PLOT_WIDTH * (double)frame->before_ns / (double)all_ns;
	const double width = PLOT_WIDTH * (double)node->total_ns / (double)all_ns;
	const int characters = (int)((width - 6) / CHARACTER_WIDTH);
	g_autofree char *label = characters >= 3 ? format_function(node->name, characters) : NULL;

	fprintf(out, "<g data-before=\"%" G_GINT64_FORMAT "\" data-ns=\"%" G_GINT64_FORMAT "\">",
		frame->before_ns, node->total_ns);
	write_tooltip(out, node, all_ns, differential);
	fprintf(out, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"", x,
		y, width, FRAME_HEIGHT - 1);
	(differential ? write_colour_of_change : write_colour_of_kind)(out, node);
	fprintf(out, "\"/><text x=\"%.2f\" y=\"%d\">", x + 3, y + 11);
	markup_write_text(out, label);
	fputs("</text></g>\n", out);
}

static void write_head(FILE *out, int height, const struct flamegraph_options *options)
{
	if (!options->inline_in_html)
		fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", out);
	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"flamegraph\" width=\"1200\" "
		"height=\"%d\" viewBox=\"0 0 1200 %d\" font-family=\"DejaVu Sans Mono, Menlo, "
		"monospace\" font-size=\"11\" fill=\"#1a1f29\">\n"
		"<style>.flamegraph { max-width: 100%%; height: auto } "
		".flamegraph g, .flamegraph .search { cursor: pointer } "
		".flamegraph .match rect { fill: #c58cf0 }</style>\n"
		"<rect width=\"1200\" height=\"%d\" fill=\"#fff\"/>\n"
		"<text class=\"search\" x=\"1190\" y=\"22\" text-anchor=\"end\" fill=\"#0b63b6\"></text>\n"
		"<text x=\"10\" y=\"22\" font-size=\"15\" font-weight=\"bold\">",
		height, height, height);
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
			    bottom - placed[i].depth * FRAME_HEIGHT, options->differential);
	if (!frames->len)
		fprintf(out, "<text x=\"10\" y=\"%d\">No such time was recorded.</text>\n",
			bottom + 11);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
		embedded_find("output/page/flamegraph.js")->text);
}
