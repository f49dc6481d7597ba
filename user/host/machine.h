/* Counters of the whole machine. Each function adds to the set's current round. */
#pragma once

#include <sys/types.h>

#include "host/series.h"

void machine_read_cpus(struct series_set *set);
void machine_read_memory(struct series_set *set);
void machine_read_disks(struct series_set *set);

/* The cards in the network namespace of that process, or with 0 in ours. */
void machine_read_network(struct series_set *set, pid_t pid);
void machine_read_network_speeds(struct series_set *set);
