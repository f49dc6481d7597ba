/* Varints and strings, as chunks hold them. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define VARINT_MAX_BYTES 10

static inline uint8_t *varint_store(uint8_t *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t)(value | 0x80);
	*out++ = (uint8_t)value;
	return out;
}

static inline void put_varint(GByteArray *out, uint64_t value)
{
	uint8_t bytes[VARINT_MAX_BYTES];

	g_byte_array_append(out, bytes, varint_store(bytes, value) - bytes);
}

static inline void put_string(GByteArray *out, const char *text)
{
	g_byte_array_append(out, (const uint8_t *)text, strlen(text) + 1);
}

/* Differences wrap around, and small ones of either sign become small numbers. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t code)
{
	return code >> 1 ^ -(code & 1);
}

/* Reading past the end gives zeros and sets `failed`, so that one check can serve many reads. */
struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline size_t cursor_left(const struct cursor *in)
{
	return in->end - in->at;
}

static inline uint64_t take_varint(struct cursor *in)
{
	uint64_t value = 0;

	for (unsigned int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		uint8_t byte = *in->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	in->failed = true;
	return 0;
}

/* A varint that may not pass `most`. */
static inline uint64_t take_count(struct cursor *in, uint64_t most)
{
	uint64_t count = take_varint(in);

	in->failed |= count > most;
	return in->failed ? 0 : count;
}

static inline const char *take_string(struct cursor *in)
{
	const uint8_t *end = cursor_left(in) ? memchr(in->at, 0, cursor_left(in)) : NULL;
	const char *text = (const char *)in->at;

	if (!end) {
		in->failed = true;
		return "";
	}
	in->at = end + 1;
	return text;
}
