/*
 * What each thread has done lately, kept up record by record. Only the model can say whether a wait
 * is idle or an absence is a stall, and it is costly. So this finds what is worth asking it about,
 * and remembers its answers.
 */
#pragma once

#include "model/model.h"
#include "session/batch.h"

#define SITE_SHARES 6

enum verdict {
	VERDICT_UNKNOWN,
	VERDICT_IDLE,
	VERDICT_BLOCKED,
	VERDICTS
};

struct seen_wait {
	int64_t site; /* its stack in raw/, or something negative in place of one */
	int64_t start_ns, woken_ns, end_ns;
	bool may_be_lock;
};

struct site_share {
	int64_t site, ns;
};

/* Since the period began. */
struct period_times {
	int64_t running_ns, runnable_ns, waiting_ns;
	struct site_share shares[SITE_SHARES]; /* of the recorded waits */
};

struct seen_thread {
	int64_t id, process_id, pid, tid;
	char *name;
	int64_t seen_ns;
	struct period_times period;

	struct seen_wait open_wait; /* start_ns is 0 if there is none */
	int64_t suspected_wait_ns;  /* the start of the last open wait that was a suspect */
	int64_t waits, last_woken_ns;
	int64_t busy_since_ns; /* it has hardly waited since; else 0 */
	/* Where it waits most, which may be the resting place of a loop. */
	int64_t rest_site, rest_score_ns, rests, rest_woken_ns, rest_period_ns;
	bool is_away;
	int64_t early_suspect_ns; /* it came before the loop could be known for one; else 0 */
};

struct seen_process {
	int64_t id, seen_ns;
	char *name, *cmdline, *cgroup;
	bool is_own; /* the collector, or one of its helpers */
};

/* Something after `since_ns` needs the model, which must see all from `context_ns` on. */
struct suspicion {
	int64_t since_ns, context_ns; /* 0 if there is nothing */
};

struct activity {
	GHashTable *threads, *processes, *sites; /* by id */
	int64_t stall_ns, lock_ns;		 /* the shortest of interest; 0 for none */
	int64_t collector_pid;
	int64_t period_start_ns;
	struct suspicion suspicion; /* the user clears it */
	struct suspicion routine;   /* likewise: a thread never waits, and only samples can tell */
};

void activity_init(struct activity *activity, int64_t collector_pid);
void activity_clear(struct activity *activity);

void activity_take(struct activity *activity, const struct record_batch *batch);
/* Call it after the records of each bulletin. */
void activity_settle(struct activity *activity, int64_t now_ns);
void activity_begin_period(struct activity *activity, int64_t now_ns);

/* Ask when the end of a model is chosen, and learn its verdicts once it is made. */
void activity_ask(struct activity *activity);
void activity_learn(struct activity *activity, struct model *model);
enum verdict activity_verdict(const struct activity *activity, int64_t site);

/* These return NULL for one that is not known. */
const struct seen_thread *activity_thread(const struct activity *activity, int64_t id);
const struct seen_process *activity_process(const struct activity *activity, int64_t id);

bool activity_is_own(const struct activity *activity, const struct seen_thread *thread);

void suspicion_add(struct suspicion *sum, struct suspicion more);
