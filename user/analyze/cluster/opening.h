/* Opens the inputs of a job, each in the same way. */
#pragma once

#include "model/model.h"

#define ALL_STEPS (-1)

struct opening {
	struct model_filter filter;
	int64_t step;
	const char *const
		*traces;      /* more of them, or their directories; NULL-terminated, or NULL */
	GHashTable *overlays; /* by a session's path, the traces to lay over it; may be NULL */
};

GHashTable *overlays_new(void);

/*
 * Gives each session the traces that its own processes wrote, and takes those out of `inputs`. The
 * rest of the opening's traces become inputs.
 */
int opening_pair_up(const struct opening *opening, GPtrArray *inputs, struct error *err);

int opening_open(const struct opening *opening, const char *path, struct model **model,
		 struct error *err);
