/* Stacks as OpenMP's runtime divides them, and new ones joined from their parts. */
#pragma once

#include <stdbool.h>

#include "model/sql.h"

/* Frames from `first` up to `end` are the runtime's, between a region's code and its opener's. */
struct bridge {
	guint first, end;
	GQuark function; /* the outermost of the region's code */
};

struct team_stack {
	int64_t id; /* 0 until it is saved */
	const char *status;
	GArray *frames; /* of ids, leaf first */
	GArray *bridges;
	/* Only for a worker, whose stack begins in the runtime. */
	guint body_end;	 /* the frames before this are worth keeping; 0 for any other thread */
	GQuark function; /* the outermost of the region's code; 0 if it is all the runtime's */
};

struct team_stacks;

/* Leaves NULL if no frame is an OpenMP runtime's. */
int team_stacks_load(sqlite3 *db, struct team_stacks **loaded, struct error *err);
void team_stacks_free(struct team_stacks *stacks);

/* NULL for a stack that does not go through the runtime. */
struct team_stack *team_stack_by_id(const struct team_stacks *stacks, int64_t id);

/* A worker's stack, continued by the opener's from its frame `first` on. */
struct team_stack *team_stacks_join(struct team_stacks *stacks, const struct team_stack *worker,
				    const struct team_stack *opener, guint first);

/* The same under a stack that was taken as a region was opened. */
struct team_stack *team_stacks_join_opening(struct team_stacks *stacks,
					    const struct team_stack *worker,
					    const struct team_stack *opening);

/* Gives it an id, if it has none. */
int team_stacks_save(struct team_stacks *stacks, struct team_stack *stack, struct error *err);
