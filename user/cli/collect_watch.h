/* What --live, --keep and --save-on mean for the rest of `collect`. */
#pragma once

#include "record/collector/watchers.h"
#include "watch/saver/saver.h"

/* Call it once the mode and the thresholds are known. `conditions` may be NULL. */
int collect_watch_resolve(struct collect_config *config, const GArray *conditions,
			  struct error *err);

/* Lists the watchers to start. `saves` has its conditions, and must outlast them. */
void collect_watch_plan(const struct collect_config *config, struct saver_setup *saves,
			struct watchers *watchers);
