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

enum trace_field {
	TRACE_PHASE,
	TRACE_NAME,
	TRACE_CATEGORY,
	TRACE_PID,
	TRACE_TID,
	TRACE_TIMESTAMP,
	TRACE_DURATION,
	TRACE_ID,
	TRACE_LOCAL_ID, /* one that counts within its process */
	TRACE_SCOPE,
	TRACE_ARG_NAME,
	TRACE_ARG_LABELS,
	TRACE_ARG_SHAPE, /* as JSON */
	TRACE_ARG_STACK,
	TRACE_ARG_BYTES,
	TRACE_ARG_CORRELATION,
	TRACE_ARG_TASK_TYPE,
	TRACE_ARG_DATA_TYPE,
	TRACE_ARG_COUNT,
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
	/* -EBADMSG costs only that event. Any other failure stops the reading. */
	int (*event)(void *context, const struct trace_event *event, struct error *err);
	void (*property)(void *context, enum trace_property property, const char *value);
	void *context;
};

struct trace_damage {
	bool cut_short;	    /* the file ended inside an event, or inside the object form */
	bool has_hole;	    /* what was left out after a fault is too long for one event */
	int64_t mended;	    /* faults of syntax that cost nothing */
	int64_t lost;	    /* faults that cost the text up to the next event */
	struct error first; /* the first of those: its file, line, byte and cause */
};

int trace_read(const char *path, const struct trace_sink *sink, struct trace_damage *damage,
	       struct error *err);

/* Whether the file, once unpacked, starts like JSON. */
bool trace_is_json(const char *path);
