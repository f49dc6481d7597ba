#include "record/sources/marks/capture.h"

#include <string.h>

#include "base/glob.h"

struct span {
	uint64_t start_ns, end_ns;
};

/* Match as --range does, since the model cuts the totals by the same ranges. */
bool capture_matches(const struct capture *capture, const char *range_name)
{
	return capture->name &&
	       (strcmp(capture->name, range_name) == 0 || glob_matches(capture->name, range_name));
}

void capture_open(struct capture *capture, uint64_t time_ns)
{
	struct span span = { .start_ns = time_ns, .end_ns = UINT64_MAX };

	if (!capture->spans)
		capture->spans = g_array_new(false, false, sizeof(span));
	if (!capture->open_ranges++)
		g_array_append_val(capture->spans, span);
}

void capture_close(struct capture *capture, uint64_t time_ns)
{
	if (!--capture->open_ranges)
		g_array_index(capture->spans, struct span, capture->spans->len - 1).end_ns =
			time_ns;
}

/* How many spans began by then. */
static guint begun_by(const GArray *spans, uint64_t time_ns)
{
	guint low = 0, high = spans ? spans->len : 0;

	while (low < high) {
		guint middle = low + (high - low) / 2;

		if (g_array_index(spans, struct span, middle).start_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool capture_meets(const struct capture *capture, uint64_t start_ns, uint64_t end_ns)
{
	guint begun;

	if (!capture->name)
		return true;
	begun = begun_by(capture->spans, end_ns);
	return begun && g_array_index(capture->spans, struct span, begun - 1).end_ns >= start_ns;
}

void capture_forget_before(struct capture *capture, uint64_t time_ns)
{
	guint begun = begun_by(capture->spans, time_ns);

	if (begun > 1)
		g_array_remove_range(capture->spans, 0, begun - 1);
}

void capture_clear(struct capture *capture)
{
	g_clear_pointer(&capture->spans, g_array_unref);
}
