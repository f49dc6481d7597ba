/* Turns a trace's events into rows of `mark` and `counter`, and counts those that give none. */
#pragma once

#include "model/import/trace_reader.h"
#include "model/import/tracks.h"

struct trace_rows;

int trace_rows_new(sqlite3 *db, struct tracks *tracks, struct trace_rows **out, struct error *err);
void trace_rows_free(struct trace_rows *rows);

/* offset_ns is added to the event's time. */
int trace_rows_add(struct trace_rows *rows, const struct trace_event *event, int64_t offset_ns,
		   struct error *err);

/* Pairs the events that begin and end ranges, and records the losses. */
int trace_rows_finish(struct trace_rows *rows, struct error *err);

/* Whether every time, once moved by this much, is within IMPORT_MAX_TIME_NS. */
bool trace_rows_fit(const struct trace_rows *rows, int64_t shift_ns);

/* Moves every row that was added. */
int trace_rows_shift(struct trace_rows *rows, int64_t shift_ns, struct error *err);
