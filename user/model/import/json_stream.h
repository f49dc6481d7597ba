/*
 * Feeds a file to YAJL, and carries on after the faults that real writers make. YAJL cannot resume,
 * so a new parser starts at the last checkpoint and reads the text again, with the fault mended.
 * Sound text costs nothing extra.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <yajl/yajl_parse.h>
#include <zlib.h>

#include "base/error.h"

#define JSON_MAX_VALUE_BYTES (64 << 20)
#define JSON_TOO_LONG "one value is longer than 64 MiB; shorten it, or export the trace again"
/* What a bare inf or NaN is read as: a string. */
#define JSON_NOT_FINITE "not finite"

struct json_stream;

struct json_client {
	const yajl_callbacks *callbacks;
	void *context;
	bool *progressed; /* which the callbacks set, as a token has ended */
	/* Forgets all that was parsed since the last checkpoint. */
	void (*rewind)(void *context);
	/*
	 * A fault cannot be mended. Returns the opener of the list in which to look for the next
	 * record, or NULL to give up. *in_record says that one had begun.
	 */
	const char *(*skip)(void *context, const char *cause, bool *in_record);
	/* Whether an object whose first key is this may be a record. */
	bool (*starts_record)(const char *key, size_t length);
};

struct json_stream *json_stream_new(gzFile file, const struct json_client *client);
void json_stream_free(struct json_stream *stream);

/* Reads to the end. -ECANCELED, with no message, if the client stopped it. */
int json_stream_run(struct json_stream *stream, struct error *err);

/* For callbacks. `opener` is static JSON that leaves a new parser in the state of this one. */
void json_stream_checkpoint(struct json_stream *stream, const char *opener);
/* Of the last byte that was parsed. It counts lines, so it is for messages only. */
void json_stream_position(const struct json_stream *stream, int64_t *line, int64_t *offset);

int64_t json_stream_mends(const struct json_stream *stream);
/* The most bytes that were passed after one fault. */
int64_t json_stream_longest_skip(const struct json_stream *stream);

size_t json_byte_order_mark(const void *bytes, size_t length);
