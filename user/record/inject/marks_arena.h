/*
 * The memory for marks that apps share with the collector. It is cut into chunks. A thread claims
 * one, appends calls, and seals it when it is full; the collector reads it, and frees it.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "mark_calls.h"
#include "record/inject/extents.h"

/* Holds "ID:TOKEN", both in hexadecimal. */
#define ARENA_VARIABLE "UNSPOOL_MARKS"
#define MARKS_LIBRARY "libunspool-marks.so"

#define CHUNK_BYTES 32768U
#define MAX_CHUNKS 131072U

enum arena_phase {
	ARENA_WAITING,
	ARENA_RECORDING,
	ARENA_CLOSED
};

/* It takes the place of chunk 0. */
struct arena_header {
	struct extent_header extent;
	uint32_t phase;
	uint32_t counts_ticks; /* calls are dated in ticks, which take half as long to read */
	_Alignas(64) uint64_t last_serial;
	_Alignas(64) uint64_t dropped;
	_Alignas(64) uint64_t claimed[MAX_CHUNKS / 64];
};

struct chunk_owner {
	uint64_t serial; /* rises with each claim */
	uint64_t image;	 /* a serial that is new after each fork and exec */
	uint64_t code;	 /* an address in the library, to tell apart PID namespaces */
	int32_t pid, tid;
};

struct chunk_header {
	struct chunk_owner owner;
	uint32_t end; /* of the last whole call; the owner is valid once this is set */
	uint32_t is_sealed;
};

/* Its extent must be attached. */
static inline struct chunk_header *arena_chunk(const struct extents *extents, size_t index)
{
	unsigned int extent = extent_of(index * CHUNK_BYTES);

	return (struct chunk_header *)((char *)extents->at[extent] + index * CHUNK_BYTES -
				       extent_start(extent));
}

/* The first chunk of each extent holds its header. */
static inline bool is_header_chunk(size_t index)
{
	return index * CHUNK_BYTES == extent_start(extent_of(index * CHUNK_BYTES));
}

#ifdef __x86_64__
#define HAS_TICKS true

/* Unless ordered, they may be read before earlier loads from memory are done. */
static inline uint64_t read_ticks(bool is_ordered)
{
	if (is_ordered)
		__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
}
#else
#define HAS_TICKS false

static inline uint64_t read_ticks(bool is_ordered)
{
	(void)is_ordered;
	return 0;
}
#endif

/*
 * A call is stored as the head of its struct mark_call, its domain and id unless they are 0, and
 * its payload. A range's id is not stored at its start: it is the number of that place.
 */
#define CALL_HEAD_BYTES offsetof(struct mark_call, domain)
#define PLACES_A_CHUNK (CHUNK_BYTES / 8)

enum {
	STORES_DOMAIN = 64,
	STORES_ID = 128
};

static inline uint32_t payload_offset(unsigned int flags)
{
	return CALL_HEAD_BYTES + (flags & STORES_DOMAIN ? 8 : 0) + (flags & STORES_ID ? 8 : 0);
}

static inline uint32_t call_bytes(unsigned int flags, uint32_t payload_bytes)
{
	return payload_offset(flags) + (payload_bytes + 7) / 8 * 8;
}

static inline uint64_t place_number(uint64_t chunk_serial, uint32_t offset)
{
	return chunk_serial * PLACES_A_CHUNK + offset / 8;
}

/* Domains and registered strings are known by a hash, which holds in every process. Never 0. */
static inline uint64_t text_handle(const char *text, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
	return hash ? hash : 1;
}
