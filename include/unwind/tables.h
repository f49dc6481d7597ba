/*
 * The tables that the collector writes and the kernel walks:
 *
 *   image -> code ranges -> a chunk for each 64 KiB of a module -> rows -> rules
 *
 * Only the image is in a hash map. The rest are arrays that the collector has mapped.
 */
#pragma once

#include "unwind/interpreter.h"
#include "unwind/rule.h"

#define UNWIND_MAX_IMAGES 8192
#define UNWIND_MAX_RANGES 32768
#define UNWIND_MAX_IMAGE_RANGES 4095
#define UNWIND_MAX_CHUNKS 65536
#define UNWIND_MAX_ROWS (1U << 21)
#define UNWIND_MAX_RULES 32768
#define UNWIND_CHUNK_BITS 16
#define UNWIND_CHUNK_BYTES (1ULL << UNWIND_CHUNK_BITS)
#define UNWIND_SEEN_KEYS 65536

/* Rules that are always there. */
enum {
	RULE_ID_NONE,
	RULE_ID_COMPLEX,
	RULE_ID_POINTER,
	RULE_ID_TRAMPOLINE,
};

/* Values of `first_chunk` for code that has no table. */
enum {
	CHUNK_UNKNOWN_CODE,
	CHUNK_JIT_CODE,
	CHUNK_NO_ROOM,
	CHUNK_FIRST_REAL,
};

/* A process between two execs. */
struct unwind_image {
	/*
	 * Also the `start` of the range before the first, until that is overwritten. So a walk can
	 * tell.
	 */
	__u64 generation;
	__u32 first_range, range_count;
	struct interpreter interpreter;
};

struct unwind_range {
	__u64 start, end;
	__u64 origin; /* where the module's first chunk starts */
	/*
	 * A word that tells this library from another. One may take another's place some time
	 * before the collector hears of it.
	 */
	__u64 guard_address, guard;
	__u32 first_chunk;
	__u32 unused;
};

/* A chunk is one word, so that it changes at once. It is 0 until its rows are loaded. */
#define UNWIND_CHUNK(first_row, row_count) ((__u64)(first_row) << 32 | (row_count))

/* A rule holds from its offset in the chunk to the next row's. The first offset is 0. */
struct unwind_row {
	__u16 offset;
	__u16 rule;
};

/* An array map pads its values to 8 bytes. */
struct unwind_row_pair {
	struct unwind_row rows[2];
};
