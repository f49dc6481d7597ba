/* Finds runs of consecutive samples under a caller that is otherwise rare in that thread. */
#pragma once

#include "model/derive/causes/history.h"

struct time_span {
	int64_t start, end;
};

/* Appends them to `spans`. They may lie within each other. */
void rare_runs_find(const struct history *history, const struct thread_history *thread,
		    GArray *spans);

/* How many of the samples from `first` up to `end` lie under each call. The caller frees it. */
GHashTable *samples_by_call(const struct history *history, const struct thread_history *thread,
			    guint first, guint end);
