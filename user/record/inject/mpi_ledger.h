/*
 * What a rank tells the collector. Counts are summed here and sent ten times a second, so they stay
 * exact whatever the rate of calls. The caller holds the lock.
 */
#pragma once

#include "record/inject/mpi_records.h"

/* A call that has ended. Before `start`, the thread may have been polling since `waited_from`. */
struct timing {
	uint64_t waited_from, start, end;
	uint32_t site;
	enum mpi_call call;
};

/* A rank's part in a meeting. A channel of 0 is none. */
struct ticket {
	uint64_t channel, arrival;
	uint32_t sequence;
	enum mpi_role role;
};

/* `per_us` is the rate of writer_now(). */
void ledger_open(struct mpi_world world, uint64_t start, double per_us);
void ledger_flush(void);

void ledger_add_call(const struct timing *timing);
void ledger_add_bytes(enum mpi_call call, uint64_t bytes);
void ledger_add_send(int peer, uint64_t bytes);

/* For a message or collective that cannot be told to the collector. */
void ledger_add_unmatched(void);

/*
 * Numbers the ticket as the next of its channel, and lists it if anybody may have waited for it.
 * Unless `is_taken`, the next ticket gets the same number.
 */
void ledger_arrive(struct ticket *ticket, const struct timing *timing, bool is_taken);

/* A later call has waited for the meeting's end. */
void ledger_await(const struct ticket *ticket, const struct timing *timing);
