/*
 * A source adds something to a recording, with options of its own. Each has a row in
 * record/sources/all.c. Every function may be NULL.
 */
#pragma once

#include "base/options.h"
#include "record/core/recording.h"
#include "record/keeper/privileges.h"

/* What a source may look at and change before anything is started. */
struct source_plan {
	struct collect_config *config;	   /* its environment takes "K=V", and frees it */
	struct attach_plan *attach;	   /* NULL without BPF */
	const char *why_no_bpf;		   /* then the cause and the remedy */
	const struct account *app_account; /* NULL if the app runs as the caller */
	bool needs_no_target;		   /* set it if there is something to record without one */
};

enum {
	SOURCE_IDLE,
	SOURCE_ACTIVE
};

enum process_change {
	PROCESS_LAUNCHED, /* the wrapped app, before its exec */
	PROCESS_FORKED,	  /* it has its parent's mappings */
	PROCESS_FOUND,	  /* it was there first: its mappings are in /proc */
	PROCESS_EXECUTED, /* its mappings are gone, and new ones follow */
	PROCESS_ENDED,
};

struct source {
	const char *title; /* of its options in the help */
	const struct option_spec *options;
	size_t state_size; /* the state starts zeroed, and the options' fields are in it */

	/*
	 * Returns SOURCE_IDLE, SOURCE_ACTIVE or an error in the usage. Only an active source gets
	 * the calls below. This one alone runs with privileges: it must read no file of the app,
	 * start no thread, and open descriptors only with O_CLOEXEC.
	 */
	int (*plan)(void *state, struct source_plan *plan, struct error *err);
	/* Before any process is followed. The recording lasts until `finish`. */
	void (*start)(void *state, struct recording *recording);
	/* The processes that were there first are known, and the wrapped app has yet to start. */
	void (*ready)(void *state);

	/* Before each drain: may add events of its own to the recording's queue. */
	void (*gather)(void *state);
	/* Gets every event that is not about threads or stacks. Returns whether it was its own. */
	bool (*on_event)(void *state, const struct event_header *event, size_t size);
	/* These two come in time order with the events. `parent` is set for a fork. */
	void (*on_process)(void *state, struct process *process, struct process *parent,
			   enum process_change change);
	void (*on_mapping)(void *state, struct process *process,
			   const struct code_mapping *mapping);

	/* Whether samples and calls in this span are wanted. Totals always are. */
	bool (*captures)(void *state, uint64_t start_ns, uint64_t end_ns);

	/*
	 * After each drain. Returns the ns until its next call: 1 if it is behind, 0 for any time.
	 */
	int64_t (*poll)(void *state);
	/* Twice a second and at the end, between writing the threads' intervals and the flush. */
	void (*tick)(void *state);
	/* After the last tick, with the session still open and BPF maps still readable. */
	void (*finish)(void *state);
	/* Last of all, also after a failure. */
	void (*clear)(void *state);
};

/*
 * For a source's `start`: gives one of its helpers hooks of its own, from `ready` on, so that the
 * source need not forward each call. Helpers are called first, the last one added before the rest.
 */
void sources_add(struct recording *recording, const struct source *hooks, void *state);

/* The rest is for the collector. */

struct source_instance {
	const struct source *source;
	void *state;
};

/* Adds to the recording those of the instances that turn out to be active. */
int sources_plan(struct recording *recording, const GArray *instances, struct source_plan *plan,
		 struct error *err);
void sources_start(struct recording *recording);
void sources_ready(struct recording *recording);
void sources_gather(struct recording *recording);
bool sources_on_event(struct recording *recording, const struct event_header *event, size_t size);
void sources_on_process(struct recording *recording, struct process *process,
			struct process *parent, enum process_change change);
void sources_on_mapping(struct recording *recording, struct process *process,
			const struct code_mapping *mapping);
bool sources_capture(struct recording *recording, uint64_t start_ns, uint64_t end_ns);
int64_t sources_poll(struct recording *recording, int64_t longest_wait_ns);
void sources_tick(struct recording *recording);
void sources_finish(struct recording *recording);
void sources_clear(struct recording *recording);

/* NULL if the source is not active. */
void *sources_state(const struct recording *recording, const struct source *source);
