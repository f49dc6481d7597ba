/*
 * Sums events by thread, time and name in bounded memory. When it is full it makes its intervals
 * longer, and then merges its smallest cells. Nothing is dropped, so every thread's sum is exact.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct cell {
	int32_t thread;
	const char *name, *detail;
	int64_t stack_id;
	int64_t start_ns, end_ns; /* from the first event's start to the last one's end */
	int64_t total_ns, count, max_ns, errors;
	int64_t slot;
};

struct cube_limits {
	guint cells;
	int least_slots; /* the run is never cut into fewer intervals than about this */
	bool keep_names; /* small cells lose only their stacks */
};

#define CUBE_OTHER_NAME "[summarised]"

struct cube {
	struct cube_limits limits;
	int64_t duration_ns;
	int slot_shift; /* an interval is 1 << this many nanoseconds */
	bool coarsened; /* intervals were made longer */
	bool folded;	/* some cells lost their names or stacks */
	GHashTable *cells, *names;
	size_t name_bytes;
};

/* Times count from 0 to duration_ns. */
void cube_init(struct cube *cube, struct cube_limits limits, int64_t duration_ns);
void cube_clear(struct cube *cube);

/* The texts are copied. */
void cube_add(struct cube *cube, struct cell event);

/* Merges the smallest cells, so that about this many are left. */
void cube_fold(struct cube *cube, guint kept);

/* Its cells, largest first. The caller frees the array, and the cube the cells. */
GPtrArray *cube_cells(const struct cube *cube);
