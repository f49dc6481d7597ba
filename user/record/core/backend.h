/* Where the events about threads come from. */
#pragma once

#include "record/core/recording.h"

struct backend {
	const char *name;
	int64_t poll_ns; /* how often it must gather; 0 if its buffers say when */
	bool counts_faults;
	bool counts_switch_kinds; /* preemptions and migrations */
	bool has_stack_keys;	  /* else its events hold the session's stack ids */
	/* Finds the threads that are there already. The state goes in recording->backend_state. */
	int (*start)(struct recording *recording, struct error *err);
	/* Queues what has come. Returns the time before which nothing is missing. */
	uint64_t (*gather)(struct recording *recording);
	/* These three may be NULL. */
	void (*discover)(struct recording *recording, pid_t pid, pid_t tid);
	void (*on_perf_record)(struct recording *recording, const struct event_header *event);
	void (*after_drain)(struct recording *recording);
	/* Has every live thread's totals dispatched, as a THREAD_SNAPSHOT. */
	void (*snapshot)(struct recording *recording);
	void (*free)(void *state);
};

extern const struct backend bpf_backend, perf_backend, proc_backend;

/* Readies bpf_backend for one more app, which is about to exec. */
int bpf_follow_rank(struct recording *recording, pid_t pid, int64_t rank, struct error *err);
