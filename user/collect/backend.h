/* Where the events about threads come from. */
#pragma once

#include "collect/recording.h"

struct backend {
	const char *name;
	/* Finds the threads that are there already. The state goes in recording->backend_state. */
	int (*start)(struct recording *recording, struct error *err);
	/* Queues what has come. Returns the time before which nothing is missing. */
	uint64_t (*gather)(struct recording *recording);
	/* Has every live thread's totals dispatched, as a THREAD_SNAPSHOT. */
	void (*snapshot)(struct recording *recording);
	void (*free)(void *state);
};

extern const struct backend bpf_backend;

/* Turns the user's choices into the keeper's orders. */
int bpf_make_plan(const struct collect_config *config, struct attach_plan *plan, struct error *err);
