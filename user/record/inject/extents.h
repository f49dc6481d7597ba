/*
 * Memory that an app shares with the collector. It is made of System V segments, which need no
 * descriptor or file, cannot be shrunk, and go with their last user.
 *
 * The first extent has 1 MB, and each later one is as large as all before it. The collector makes
 * them all, and an app attaches one only when those before it are full. A variable holds the first
 * one's "ID:TOKEN" in hexadecimal.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FIRST_EXTENT_BYTES ((size_t)1 << 20)
#define MAX_EXTENTS 13

/* Each extent begins with this. */
struct extent_header {
	uint64_t token; /* tells it from a segment with the same id in another IPC namespace */
	uint64_t total_bytes;
	int32_t ids[MAX_EXTENTS];
};

/* A process's own view of them. */
struct extents {
	void *at[MAX_EXTENTS]; /* NULL until it is attached */
	size_t total_bytes;
};

static inline size_t extent_start(unsigned int extent)
{
	return extent ? FIRST_EXTENT_BYTES << (extent - 1) : 0;
}

static inline unsigned int extent_of(size_t offset)
{
	return offset < FIRST_EXTENT_BYTES
		       ? 0
		       : 64 - (unsigned int)__builtin_clzll(offset / FIRST_EXTENT_BYTES);
}

static inline unsigned int extent_count(const struct extents *extents)
{
	return extent_of(extents->total_bytes - 1) + 1;
}

static inline size_t extent_bytes(const struct extents *extents, unsigned int extent)
{
	size_t end = extent_start(extent + 1);

	return (end < extents->total_bytes ? end : extents->total_bytes) - extent_start(extent);
}
