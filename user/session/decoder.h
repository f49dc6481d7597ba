/* Turns a chunk's payload back into records. */
#pragma once

#include <glib.h>

#include "session/batch.h"
#include "session/time_range.h"

struct decoder;

struct decoder *decoder_new(void);
void decoder_free(struct decoder *decoder);

/* Each gives -EBADMSG, with no message, for a payload that makes no sense. */
int decode_types(struct decoder *decoder, const GByteArray *payload);
int decode_records(struct decoder *decoder, const GByteArray *payload, struct time_range range,
		   record_visitor *visit, void *context, struct error *err);
