/*
 * Streams the events of a Chrome trace, plain or gzipped, from a file or a pipe, in constant
 * memory.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define TRACE_MAX_DEPTH 256
#define TRACE_MAX_VALUE_BYTES (64 << 20)

enum trace_field {
	TRACE_PHASE,
	TRACE_NAME,
	TRACE_CATEGORY,
	TRACE_PID,
	TRACE_TID,
	TRACE_TIMESTAMP,
	TRACE_DURATION,
	TRACE_ARG_NAME,
	TRACE_ARG_LABELS,
	TRACE_ARG_SHAPE, /* as JSON */
	TRACE_ARG_STACK,
	TRACE_ARG_BYTES,
	TRACE_FIELDS,
};

enum trace_property {
	TRACE_RANK,
	TRACE_WORLD_SIZE,
	TRACE_HOST_NAME,
	TRACE_BASE_TIME,
	TRACE_PROPERTIES,
};

/* Numbers and strings are both kept as their text, which is empty for an absent field. */
struct trace_event {
	GString *fields[TRACE_FIELDS];
	/* If it may be a counter, "key\0number\0" for each number in its args. */
	GString *numbers;
};

struct trace_sink {
	/* A failure stops the reading; its message gets the position put in front. */
	int (*event)(void *context, const struct trace_event *event, struct error *err);
	void (*property)(void *context, enum trace_property property, const char *value);
	void *context;
};

/* Sets *cut_short if the file ended inside an event, or inside the object form. */
int trace_read(const char *path, const struct trace_sink *sink, bool *cut_short, struct error *err);

/* Whether the file, once unpacked, starts like JSON. */
bool trace_is_json(const char *path);
