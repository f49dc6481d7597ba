/* Finds where the conditions are met: in single records, in bulletins, or by asking the model. */
#pragma once

#include "watch/activity.h"
#include "watch/feed.h"
#include "watch/saver/incidents.h"

struct triggers {
	struct incidents *incidents;
	struct feed *feed;
	struct activity activity;
	struct bulletin known; /* the last one that was looked at */
	int64_t next_analysis_ns;
	bool is_costly; /* the last analysis was */
	bool has_warned;
};

void triggers_init(struct triggers *triggers, struct feed *feed, struct incidents *incidents);
void triggers_clear(struct triggers *triggers);

void triggers_take(struct triggers *triggers, const struct record_batch *batch);

/* Call it after the records of each bulletin. */
void triggers_settle(struct triggers *triggers);

/* The earliest instant that a suspect needs; 0 if there is none. */
int64_t triggers_needed_from(const struct triggers *triggers);
