/* Pairs the starts and ends of ranges, and writes them and instants as `mark` records. */
#pragma once

#include "record/sources/marks/state.h"

void ranges_mark(struct mark_sink *sink, const struct mark_event *event, const char *name);

/* For a start or push, and for an end or pop. */
void ranges_begin(struct mark_sink *sink, const struct mark_event *event, const char *name);
void ranges_end(struct mark_sink *sink, const struct mark_event *event);

/* Writes the client's open ranges with no end. */
void ranges_abandon_all(struct mark_sink *sink, struct mark_client *client, uint64_t time_ns);
