/* Counters of the whole machine. Each function adds to the set's current round. */
#pragma once

#include <sys/types.h>

#include "record/sources/host/series.h"

void machine_read_cpus(struct series_set *set);
void machine_read_memory(struct series_set *set);
void machine_read_disks(struct series_set *set);

/* The cards in the network namespace of that process, or with 0 in ours. */
void machine_read_network(struct series_set *set, pid_t pid);

/* Sets the key network_bytes_per_s to what the cards can carry together, if any of them says. */
void machine_record_network_speed(struct session_writer *writer);
