/* The unit in which raw/ is written, checked and lost. docs/format.md has the layout. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <zstd.h>

#include "session/time_range.h"

#define SESSION_FORMAT 1
#define SEGMENT_NAME_FORMAT "%06u.seg"

enum chunk_kind {
	CHUNK_TYPES = 1,       /* describes record types; written twice */
	CHUNK_DEFINITIONS = 2, /* records that later chunks depend on; covered by parity */
	CHUNK_EVENTS = 3,
	CHUNK_PARITY = 4,
	CHUNK_END = 5, /* the recording ended cleanly */
};

struct chunk {
	const uint8_t *bytes; /* from the marker on */
	size_t size;
	uint32_t sequence;
	uint8_t format, kind;
	struct time_range range; /* of its events; all time if it does not say */
};

/* Replaces the contents of `out`. Only events have a range. False if compression ran out of memory.
 */
bool chunk_pack(ZSTD_CCtx *zstd, enum chunk_kind kind, uint32_t sequence, const GByteArray *payload,
		struct time_range range, GByteArray *out);

/* Whether an intact chunk starts at `bytes`. */
bool chunk_parse(const uint8_t *bytes, size_t size, struct chunk *chunk);

/* The offset of the next marker after the first byte, or `size`. */
size_t chunk_resync(const uint8_t *bytes, size_t size);

bool chunk_unpack(ZSTD_DCtx *zstd, const struct chunk *chunk, GByteArray *payload);

/* XORs the bytes into `parity`, which grows to hold them. */
void chunk_xor(GByteArray *parity, const uint8_t *bytes, size_t size);
