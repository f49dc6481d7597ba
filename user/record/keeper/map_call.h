/*
 * One use of a BPF map. The collector makes it itself, or has the keeper make it on a kernel where
 * even an open map takes a capability.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAP_BATCH_MOST 512

enum map_operation {
	MAP_LOOKUP,
	MAP_UPDATE,
	MAP_DELETE,
	/* These fill in up to `count` keys and values, set `count`, and give -ENOENT with the last.
	 */
	MAP_READ_BATCH,
	MAP_TAKE_BATCH, /* deletes them too */
};

struct map_call {
	uint32_t operation; /* enum map_operation */
	uint32_t key_size, value_size;
	uint32_t count;	   /* 1 but for a batch */
	uint64_t position; /* where the next batch begins; 0 for the first */
};

/* Returns 0 or a negative errno. */
int map_call_make(int map_fd, struct map_call *call, void *keys, void *values);

/* Carry what a call takes or gives, in a file in memory. */
bool map_call_write(int file, const struct map_call *call, const void *keys, const void *values);
bool map_call_read(int file, const struct map_call *call, void *keys, void *values);

/* The keeper's part. It refuses sizes that are not the map's. */
int map_call_serve(int map_fd, struct map_call *call, int file);
