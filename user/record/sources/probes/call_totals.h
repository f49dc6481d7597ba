/* Brings a BPF map of struct call_sum into the session. */
#pragma once

#include "probe_events.h"
#include "record/core/recording.h"

struct call_totals;

/* The name of a function by its number; NULL if it is not known yet. */
typedef const char *call_namer(void *context, uint32_t function);

struct call_totals *call_totals_new(int map_fd, call_namer *name_of, void *context);
void call_totals_free(struct call_totals *totals);

/* At each tick. Returns how many calls were found never to have been seen returning. */
int64_t call_totals_write(struct call_totals *totals, struct recording *recording);

/* Over all threads, as far as it has been written. */
struct call_sum call_totals_of(const struct call_totals *totals, uint32_t function);
