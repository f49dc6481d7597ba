/* Where the events about threads come from. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"
#include "event.h"

struct recording;

struct backend {
	const char *name;
	int64_t poll_ns; /* how often it must gather; 0 if its buffers say when */
	bool uses_bpf;	 /* if not, its events hold the session's stack ids in place of keys */
	bool counts_faults;
	bool counts_switch_kinds; /* preemptions and migrations */
	/* The row of `losses` for records that perf's buffers dropped. */
	const char *perf_loss, *perf_loss_detail;

	/* Finds the threads that are there already. The state goes in recording->backend_state. */
	int (*start)(struct recording *recording, struct error *err);
	/* Queues what has come. Returns the time before which nothing is missing. */
	uint64_t (*gather)(struct recording *recording);
	/* Has every live thread's totals dispatched, as a THREAD_SNAPSHOT. */
	void (*snapshot)(struct recording *recording);
	void (*free)(void *state);

	/* The rest may be NULL. */
	void (*discover)(struct recording *recording, pid_t pid, pid_t tid);
	void (*on_perf_record)(struct recording *recording, const struct event_header *event);
	void (*after_drain)(struct recording *recording);
	/*
	 * Takes on one more rank's app, which is about to exec. Ranks share no backend without it.
	 */
	int (*follow_rank)(struct recording *recording, pid_t pid, int64_t rank, struct error *err);
};
