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
 */
int spans_install(sqlite3 *db, const struct model_filter *filter, struct error *err);
