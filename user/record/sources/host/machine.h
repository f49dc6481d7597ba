/* Counters of the whole machine. Each function adds to the set's current round. */
#pragma once

#include <sys/types.h>

#include "record/sources/host/series.h"

void machine_read_cpus(struct series_set *set);
void machine_read_memory(struct series_set *set);
void machine_read_disks(struct series_set *set);

/* The cards in the network namespace of that process. */
void machine_read_network(struct series_set *set, pid_t pid);

/* Sets the key network_bytes_per_s to what the cards can carry together, if any of them says. */
void machine_record_network_speed(struct session_writer *writer);

/* The clock ticks of all CPUs since boot, to tell whether other programs were in the way. */
struct machine_load {
	int64_t idle, all;
};

struct machine_load machine_load_read(void);
/* Sets machine_busy_pct. */
void machine_load_record(const struct machine_load *before, struct session_writer *writer);
