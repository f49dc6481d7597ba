/* Probes that fire too often are taken away for a while, twice as long each time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

struct pause {
	uint64_t until_ns; /* 0 while the probes are on */
	uint64_t length_ns;
};

/* Returns false if it has begun already. */
static inline bool pause_begin(struct pause *pause, uint64_t now_ns)
{
	if (pause->until_ns)
		return false;
	pause->length_ns = pause->length_ns ? 2 * pause->length_ns : 4 * NS_PER_S;
	pause->until_ns = now_ns + pause->length_ns;
	return true;
}

/* Returns true once, when the probes are due back. */
static inline bool pause_ends(struct pause *pause, uint64_t now_ns)
{
	if (!pause->until_ns || now_ns < pause->until_ns)
		return false;
	pause->until_ns = 0;
	return true;
}
