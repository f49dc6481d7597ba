/* Counters of processes. Each read adds to the current round of the sets. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "record/keeper/keeper.h"
#include "record/sources/host/series.h"

enum host_topic {
	HOST_CPU = 1 << 0,
	HOST_MEMORY = 1 << 1,
	HOST_DISK = 1 << 2,
	HOST_NETWORK = 1 << 3,
};

/* The traced processes. */
struct target;

struct target *target_new(unsigned int topics, struct keeper *keeper);
void target_free(struct target *target);

/* What a process used before it was found does not count. It is dropped once it has been reaped. */
void target_add(struct target *target, pid_t pid, int64_t process_id, bool was_found);

void target_read(struct target *target, struct series_set *totals, struct series_set *each);

/* The oldest that is left, or 0. */
pid_t target_first_pid(const struct target *target);

/* How many would not show their disk traffic. */
int64_t target_count_unreadable(const struct target *target);

/* Every process that we can see, traced or not. */
void machine_read_processes(struct series_set *set, unsigned int topics);
