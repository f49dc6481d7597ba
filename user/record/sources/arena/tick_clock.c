#include "record/sources/arena/tick_clock.h"

#include "base/procfs.h"
#include "record/inject/marks_arena.h"

#define CLOCK_SOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
/* With anchors any closer, their own error would distort short ranges. */
#define LEAST_GAP_NS 200000
#define MAX_ANCHORS 65536
#define TRIES 4

struct anchor {
	uint64_t ticks, ns;
	double ns_per_tick; /* up to the next */
};

bool ticks_are_reliable(void)
{
	g_autofree char *source = procfs_read(CLOCK_SOURCE);

	return HAS_TICKS && g_strcmp0(source, "tsc\n") == 0;
}

void tick_clock_init(struct tick_clock *clock)
{
	clock->anchors = g_array_new(false, false, sizeof(struct anchor));
}

void tick_clock_clear(struct tick_clock *clock)
{
	g_clear_pointer(&clock->anchors, g_array_unref);
}

/* The quickest try is one that was not interrupted. */
static struct anchor read_both(const struct clocks *clocks)
{
	struct anchor best = { 0 };
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = read_ticks(true);
		uint64_t ns = clocks_kernel_now(clocks);
		uint64_t length = read_ticks(true) - before;

		if (length < least) {
			best = (struct anchor){ .ticks = before + length / 2, .ns = ns };
			least = length;
		}
	}
	return best;
}

static struct anchor *anchor_at(const struct tick_clock *clock, guint index)
{
	return &g_array_index(clock->anchors, struct anchor, index);
}

void tick_clock_advance(struct tick_clock *clock, const struct clocks *clocks)
{
	GArray *anchors = clock->anchors;
	struct anchor anchor = read_both(clocks);
	struct anchor *last = anchors->len ? anchor_at(clock, anchors->len - 1) : NULL;

	if (last && anchor.ticks <= last->ticks) {
		g_array_set_size(anchors, 0); /* the machine was suspended */
	} else if (last) {
		if (anchors->len > 1 && anchor.ns - last->ns < LEAST_GAP_NS)
			return;
		last->ns_per_tick =
			(double)(anchor.ns - last->ns) / (double)(anchor.ticks - last->ticks);
		anchor.ns_per_tick = last->ns_per_tick;
	}
	if (anchors->len == MAX_ANCHORS)
		g_array_remove_range(anchors, 0, MAX_ANCHORS / 2);
	g_array_append_val(anchors, anchor);
	clock->hint = MIN(clock->hint, anchors->len - 1);
}

uint64_t tick_clock_to_ns(struct tick_clock *clock, uint64_t ticks)
{
	const struct anchor *anchor;
	double since_ns;

	while (clock->hint && anchor_at(clock, clock->hint)->ticks > ticks)
		clock->hint--;
	while (clock->hint + 1 < clock->anchors->len &&
	       anchor_at(clock, clock->hint + 1)->ticks <= ticks)
		clock->hint++;
	anchor = anchor_at(clock, clock->hint);
	since_ns = (double)(int64_t)(ticks - anchor->ticks) * anchor->ns_per_tick;
	return anchor->ns + (uint64_t)(int64_t)CLAMP(since_ns, -(double)anchor->ns, 1e18);
}
