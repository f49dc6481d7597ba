/* Gathers records, and turns them into a chunk's payload. */
#pragma once

#include <glib.h>

#include "session/time_range.h"

struct encoder;

struct encoder *encoder_new(void);
void encoder_free(struct encoder *encoder);

/* `type_id` is the small number under which the type is described in the segment. */
void encoder_add(struct encoder *encoder, unsigned int type_id, const struct record_type *type,
		 const void *record);

/* The memory that the gathered records take. */
size_t encoder_size(const struct encoder *encoder);

/* Appends the payload to `out`, and starts afresh. */
struct time_range encoder_finish(struct encoder *encoder, GByteArray *out);

/* Appends a type's description, for a CHUNK_TYPES. */
void encode_type(GByteArray *out, unsigned int type_id, const struct record_type *type);
