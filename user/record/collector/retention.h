/* Ends segments by their age, and deletes those that --keep no longer needs. */
#pragma once

#include "record/core/recording.h"

struct retention {
	GArray *starts; /* of uint64_t: when each segment from `first` on began */
	uint32_t first;
	uint64_t stacks_dropped_ns;
};

bool retention_ends_segment(const struct retention *retention, const struct recording *recording);

/* Call it after each tick. The segment `held` and later ones stay a while longer; 0 holds none. */
void retention_age(struct retention *retention, struct recording *recording, uint32_t held);

void retention_clear(struct retention *retention);
