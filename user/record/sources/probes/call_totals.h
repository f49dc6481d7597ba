/* Brings a BPF map of struct call_sum into the session. */
#pragma once

#include "probe_events.h"
#include "record/core/source.h"

struct call_totals;

/* The name of a function by its number; NULL if it is not known yet. */
typedef const char *call_namer(void *context, uint32_t function);

/* It writes at each tick, and is freed with the sources. */
struct call_totals *call_totals_new(struct recording *recording, const char *map,
				    call_namer *name_of, void *context);

/* How many calls were never seen to return. */
int64_t call_totals_untimed(const struct call_totals *totals);

/* A function's `timed` and `total_ns` over all threads, as far as they have been written. */
struct call_sum call_totals_of(const struct call_totals *totals, uint32_t function);
