/*
 * What the OMPT tool shares with the collector: a ring of words in each extent, for all processes.
 * A writer takes the first ring with room, claims words at its head, fills them, and sets the first
 * one last. The reader zeroes them.
 */
#pragma once

#include "record/inject/extents.h"

#define OMPT_RING_VARIABLE "UNSPOOL_OMPT"
#define OMPT_LIBRARY "libunspool-ompt.so"

#define OMPT_SHARED_BYTES (8 * FIRST_EXTENT_BYTES)
#define OMPT_MAX_FRAMES 1025
#define OMPT_MAX_MEMBERS 1024
/* A record's first word is this and its length in words. */
#define OMPT_RECORD_TAG 0xf0e1d2c300000000ULL

struct ompt_ring {
	struct extent_header extent;
	/* These two, and `dropped`, are used in the first ring only. */
	uint32_t is_recording;
	uint32_t depth; /* the most frames wanted */
	_Alignas(64) uint64_t head;
	uint64_t dropped;
	_Alignas(64) uint64_t tail;
	_Alignas(64) uint64_t words[];
};

static inline size_t ompt_ring_words(const struct extents *extents, unsigned int extent)
{
	return (extent_bytes(extents, extent) - sizeof(struct ompt_ring)) / sizeof(uint64_t);
}

/* Each comment says what follows the record. */
enum ompt_record_kind {
	OMPT_OPENED = 1, /* the opener's return addresses */
	OMPT_ENTERED,
	OMPT_CLOSED,   /* an ompt_arrival for each member */
	OMPT_UNLISTED, /* a count and a total time */
};

struct ompt_record {
	uint64_t time_ns; /* on the kernel's monotonic clock */
	int32_t pid, tid; /* as the app sees them */
	uint64_t kind;
	uint64_t region; /* no two that are open in a process have the same */
	uint64_t site;	 /* the address that the opening call returns to */
};

struct ompt_arrival {
	uint64_t tid;
	uint64_t time_ns;   /* at the closing barrier, with no task left to run */
	uint64_t waited_ns; /* before that */
};

#define OMPT_WORDS(type) (sizeof(type) / sizeof(uint64_t))
#define OMPT_MAX_BODY_WORDS (OMPT_MAX_MEMBERS * OMPT_WORDS(struct ompt_arrival))
