/* The stretches of time that a filter lets through. */
#pragma once

#include "model/model.h"

/*
 * Works the spans out, once temp.kept_thread is filled. They become the table kept_span(start_ns,
 * end_ns), and these functions of SQL:
 *   kept_at(t)        whether the instant is in a span
 *   kept_ns(a, b)     how much of [a, b) is
 *   kept_from(a)      the first kept instant at or after a
 *   kept_until(b)     the last at or before b
 *   kept_span_at(a)   the start of the first span that ends after a
 *
 * If the filter cuts time, kept_time(id, running_ns, runnable_ns, waiting_ns, share) has what the
 * spans keep of the row `id` of thread_time. `share` is the part that they keep of its time outside
 * rows of off_cpu, which is when all else that it counts must have happened.
 */
int spans_install(sqlite3 *db, const struct model_filter *filter, struct error *err);

static inline bool filter_has_bounds(const struct model_filter *filter)
{
	return filter->from_ns || filter->to_ns || filter->from_clock.is_given ||
	       filter->to_clock.is_given;
}

static inline bool filter_cuts_time(const struct model_filter *filter)
{
	return filter_has_bounds(filter) || filter->range;
}
