/*
 * A source adds something to a recording, with options of its own. It is one file, which defines
 * one of these and calls REGISTER(sources, it). Every function may be NULL.
 */
#pragma once

#include <sqlite3.h>

#include "base/options.h"
#include "base/registry.h"
#include "record/core/recording.h"
#include "record/keeper/privileges.h"

/* What a source may look at and change before anything is started. */
struct source_plan {
	struct collect_config *config;	   /* its environment takes "K=V", and frees it */
	struct attach_plan *attach;	   /* NULL without BPF */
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
	int order;	   /* lowest first */
	const char *title; /* of its options in the help */
	const struct option_spec *options;
	size_t state_size;	 /* the state starts zeroed, and the options' fields are in it */
	unsigned int event_type; /* of the events that on_event takes */

	/*
	 * Returns SOURCE_IDLE, SOURCE_ACTIVE or an error in the usage. Only an active source gets
	 * the calls below. This one alone runs with privileges: it must read no file of the app,
	 * start no thread, and open descriptors only with O_CLOEXEC.
	 */
	int (*plan)(void *state, struct source_plan *plan, struct error *err);
	/* Before any process is followed. */
	int (*start)(void *state, struct recording *recording, struct error *err);
	/* The processes that were there first are known, and the wrapped app has yet to start. */
	int (*ready)(void *state, struct recording *recording, struct error *err);

	/* Before each draining: may add events of its own to the recording's queue. */
	void (*gather)(void *state, struct recording *recording);
	/* These three come in order of time. `parent` is set for a fork. */
	void (*on_event)(void *state, struct recording *recording, const struct event_header *event,
			 size_t size);
	void (*on_process)(void *state, struct recording *recording, struct process *process,
			   struct process *parent, enum process_change change);
	void (*on_mapping)(void *state, struct recording *recording, struct process *process,
			   const struct code_mapping *mapping);

	/* Whether samples and calls of this span, on the kernel's clock, are wanted. Totals always
	 * are. */
	bool (*captures)(void *state, struct recording *recording, uint64_t start_ns,
			 uint64_t end_ns);

	/* After each draining. Returns how soon it must be called again, in ns: 1 if it is behind,
	 * and 0 for no hurry. */
	int64_t (*poll)(void *state, struct recording *recording);
	/* Twice a second and at the end: after the threads' intervals are written, before a flush.
	 */
	void (*tick)(void *state, struct recording *recording);
	/* After the last tick, with the session still open and BPF maps still readable. */
	void (*finish)(void *state, struct recording *recording);
	/* With the finished model, before the summary. Not called for --type=none. */
	int (*report)(void *state, sqlite3 *db, struct error *err);
	/* Last of all, also after a failure. */
	void (*clear)(void *state);
};

DECLARE_REGISTRY(sources, struct source);

/* The rest is for the collector. */

struct source_instance {
	const struct source *source;
	void *state;
	bool is_active;
};

/* All sources in order, NULL-terminated. */
const struct source *const *sources_in_order(void);

int sources_plan(GArray *instances, struct source_plan *plan, struct error *err);
int sources_start(struct recording *recording, struct error *err);
int sources_ready(struct recording *recording, struct error *err);
void sources_gather(struct recording *recording);
void sources_on_event(struct recording *recording, const struct event_header *event, size_t size);
void sources_on_process(struct recording *recording, struct process *process,
			struct process *parent, enum process_change change);
void sources_on_mapping(struct recording *recording, struct process *process,
			const struct code_mapping *mapping);
bool sources_capture(struct recording *recording, uint64_t start_ns, uint64_t end_ns);
int64_t sources_poll(struct recording *recording, int64_t longest_wait_ns);
void sources_tick(struct recording *recording);
void sources_finish(struct recording *recording);
int sources_report(GArray *instances, sqlite3 *db, struct error *err);
void sources_clear(GArray *instances);
