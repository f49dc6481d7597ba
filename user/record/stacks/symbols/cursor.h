/* Reads little-endian numbers from untrusted bytes. Past the end, all are 0. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
	const uint8_t *at, *end;
};

static inline bool cursor_has_more(const struct cursor *cursor)
{
	return cursor->at < cursor->end;
}

static inline uint64_t cursor_unsigned(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size && cursor_has_more(cursor); i++)
		value |= (uint64_t)*cursor->at++ << 8 * i;
	return value;
}

/* `size` is 1 to 8. */
static inline int64_t cursor_signed(struct cursor *cursor, size_t size)
{
	size_t spare = (64 - 8 * size) % 64;

	return (int64_t)(cursor_unsigned(cursor, size) << spare) >> spare;
}

static inline uint64_t cursor_leb128(struct cursor *cursor)
{
	uint64_t value = 0, byte = 0x80;

	for (int shift = 0; shift < 64 && byte & 0x80; shift += 7) {
		byte = cursor_unsigned(cursor, 1);
		value |= (byte & 0x7f) << shift;
	}
	return value;
}
