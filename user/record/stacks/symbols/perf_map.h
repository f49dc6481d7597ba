/* The names that a JIT compiler writes to /tmp/perf-PID.map, a line each: start, size, name. */
#pragma once

#include <stdint.h>

struct perf_map;

/* Takes the descriptor. */
struct perf_map *perf_map_new(int fd);
void perf_map_free(struct perf_map *map);

/* Reads what has been added. Of several lines for one address, the last counts. NULL if none. */
const char *perf_map_find(struct perf_map *map, uint64_t address);
