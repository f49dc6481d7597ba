/* The names that a JIT compiler writes to /tmp/perf-PID.map, a line each: start, size, name. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

struct perf_map;

/* Takes the descriptor. */
struct perf_map *perf_map_new(int fd);
void perf_map_free(struct perf_map *map);

struct jit_function {
	struct address_range range;
	uint64_t serial; /* from 1; tells apart the functions that have had one address */
	char name[];
};

/*
 * Reads the lines that have been added. They are held back until perf_map_apply reaches `time_ns`.
 */
void perf_map_read(struct perf_map *map, uint64_t time_ns);

/* When the oldest line that is held back was read; UINT64_MAX if there is none. */
uint64_t perf_map_next_change(const struct perf_map *map);

/* Each line takes the place of those that it overlaps. Returns whether any name is new. */
bool perf_map_apply(struct perf_map *map, uint64_t until_ns);

/* NULL if there is none. */
const struct jit_function *perf_map_find(const struct perf_map *map, uint64_t address);
