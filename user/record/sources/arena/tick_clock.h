/* Turns the CPU's ticks into the kernel's time, by reading both now and then. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "record/core/clocks.h"

struct tick_clock {
	GArray *anchors;
	guint hint; /* the anchor that was last used */
};

/* Whether the kernel keeps time by them, and so has found them steady and alike on all CPUs. */
bool ticks_are_reliable(void);

void tick_clock_init(struct tick_clock *clock);
void tick_clock_clear(struct tick_clock *clock);

/* Call it between seeing ticks and converting them. */
void tick_clock_advance(struct tick_clock *clock, const struct clocks *clocks);
uint64_t tick_clock_to_ns(struct tick_clock *clock, uint64_t ticks);
