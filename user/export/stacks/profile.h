/* Time by thread, state and stack: what the stack formats hold. */
#pragma once

#include "export/exporter.h"
#include "export/stacks/reader.h"

struct profile_row {
	int64_t pid, tid;
	const char *thread;
	const char *state;
	const GPtrArray *frames; /* leaf first */
	int64_t total_ns;
};

typedef void profile_visitor(const struct profile_row *row, void *context);

/* Visits the rows that count for the request's weight, heaviest first. */
int profile_walk(const struct export_request *request, stack_reader *stacks, profile_visitor *visit,
		 void *context, struct error *err);

/* The frame to put on top, such as "[lock]", for g_free; NULL for running. */
char *profile_state_frame(const struct profile_row *row);
