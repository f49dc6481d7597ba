/* Builds the model of the last seconds on a thread of its own, as often as its share of a CPU
 * allows. */
#pragma once

#include "watch/activity.h"
#include "watch/feed.h"

struct recent_stall {
	int64_t thread_id, start_ns, end_ns;
	char *text;
};

struct analyst {
	/* The last results. */
	struct model *model; /* NULL before the first */
	int64_t from_ns, until_ns;
	GPtrArray *findings; /* of text, costliest first */
	GArray *stalls;	     /* of struct recent_stall, of all analyses, newest first */

	int done_fd; /* readable when analyst_collect() has something */
	struct analysis *running;
	int64_t credit_ns, last_cost_ns; /* CPU time */
	int64_t credited_ns, started_ns; /* on the monotonic clock */
};

void analyst_init(struct analyst *analyst);
void analyst_clear(struct analyst *analyst);

enum urgency {
	URGENCY_ROUTINE, /* only with all credit saved up */
	URGENCY_CHANGE,	 /* with any credit */
	URGENCY_ASKED,	 /* by a key */
};

/* Returns whether it started one. That uses up the activity's suspicion. */
bool analyst_consider(struct analyst *analyst, const struct feed *feed, struct activity *activity,
		      enum urgency urgency);
void analyst_collect(struct analyst *analyst, struct activity *activity);

/* Lines about one process or thread, as of the last analysis. Headings start with no blank. */
GPtrArray *analyst_explain(const struct analyst *analyst, int64_t id, bool is_thread);
