/* A question about a short span of a long recording needs only the events around that span. */
#pragma once

#include "model/model.h"
#include "session/time_range.h"

/* Once the session's keys are in `db`. */
bool part_is_possible(sqlite3 *db);

/*
 * Once the session's keys are in `db`: the part to load for this filter, or ALL_TIME. A part is
 * noted in the keys `part_start_ns` and `part_end_ns`.
 */
int part_choose(sqlite3 *db, const char *session_dir, const struct model_filter *filter,
		struct time_range *part, struct error *err);

bool model_is_part(sqlite3 *db);
