/* A GArray of spans of time, in order and apart, that can say how much of any other they cover. */
#pragma once

#include "base/search.h"

struct span {
	int64_t start, end;
	int64_t before; /* the length of all earlier spans */
};

static inline struct span *span_at(const GArray *spans, guint index)
{
	return &g_array_index(spans, struct span, index);
}

/* The index of the first span that ends after the instant; spans->len if none does. */
static inline guint span_after(const GArray *spans, int64_t instant)
{
	return FIRST_ABOVE(spans, struct span, end, instant);
}

/* That span, or else the last. There must be one. */
static inline const struct span *span_nearest(const GArray *spans, int64_t instant)
{
	const guint index = span_after(spans, instant);

	return span_at(spans, MIN(index, spans->len - 1));
}

static inline int64_t spans_length_until(const GArray *spans, int64_t instant)
{
	const struct span *span = spans->len ? span_nearest(spans, instant) : NULL;

	return span ? span->before + (CLAMP(instant, span->start, span->end) - span->start) : 0;
}

/* Spans must come in order of start. Those that touch become one. */
static inline void spans_add(GArray *spans, int64_t start, int64_t end)
{
	struct span *last = spans->len ? span_at(spans, spans->len - 1) : NULL;
	struct span span = { start, end, last ? last->before + (last->end - last->start) : 0 };

	if (last && start <= last->end)
		last->end = MAX(last->end, end);
	else if (start < end)
		g_array_append_val(spans, span);
}
