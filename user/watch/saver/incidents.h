/* Groups triggers into incidents, and decides which of those are saved, and when. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "watch/saver/conditions.h"

/* One condition was met once. */
struct trigger {
	guint condition;   /* its index */
	int64_t thread_id; /* 0 for a signal */
	int64_t start_ns, end_ns;
	bool goes_on; /* end_ns is only as far as was seen */
};

struct incident {
	struct trigger trigger; /* the one that the save opens with */
	int64_t first_ns;	/* the earliest start of any */
	int64_t due_ns;		/* when all that has ended is a moment past */
	int64_t latest_ns;	/* when it is saved in any case */
};

struct incidents {
	const GArray *conditions;
	struct condition_history *histories;
	bool is_pending;
	struct incident pending, last;
	int64_t saved_until_ns;
	int64_t limited; /* incidents that a storm cost */
};

void incidents_init(struct incidents *incidents, const GArray *conditions);
void incidents_clear(struct incidents *incidents);

void incidents_add(struct incidents *incidents, const struct trigger *trigger, int64_t now_ns);

bool incidents_is_due(const struct incidents *incidents, int64_t now_ns);

/* The pending incident is over, with all up to `until_ns` in its save. */
void incidents_close(struct incidents *incidents, int64_t until_ns);
