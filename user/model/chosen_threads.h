/* The threads and processes that a filter lets through. */
#pragma once

#include "model/model.h"

/* Fills temp.kept_thread(id) and temp.kept_process(id, pid). It fails if the filter leaves none. */
int choose_threads(sqlite3 *db, const struct model_filter *filter, struct error *err);

static inline bool filter_chooses_threads(const struct model_filter *filter)
{
	return filter->thread || filter->pids || filter->process || filter->cgroup;
}
