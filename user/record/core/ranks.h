/* The rank that the launcher of a parallel job gave a process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct rank {
	const char *variable; /* that states it; NULL if the process is no rank */
	int64_t number;
	int64_t world_size; /* 0 if the launcher does not say */
};

/* From variables with a NUL after each, as in /proc/PID/environ. */
struct rank rank_from_block(const char *variables, size_t size);

struct rank rank_of_this_process(void);

static inline bool rank_has_peers(struct rank rank)
{
	return rank.variable && rank.world_size != 1;
}
