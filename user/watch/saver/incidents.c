#include "watch/saver/incidents.h"

#include "base/clock.h"

/* A save goes on for this long after its last trigger. One that starts within it is no news. */
#define QUIET_NS (2 * NS_PER_S)
/* What ends a wait is its cause, so a save waits for the end, but no longer than this. */
#define PATIENCE_NS (10 * NS_PER_S)
/* Trouble that never lets up must not hide all later trouble. */
#define LONGEST_INCIDENT_NS (600 * NS_PER_S)
/* Each condition may make this many saves at once, and regains one after each interval. */
#define BURST 5
#define REGAIN_NS (600 * NS_PER_S)

struct condition_history {
	int64_t began_ns, until_ns; /* of its last incident */
	int64_t rested_ns;	    /* when it will have its whole burst again */
};

void incidents_init(struct incidents *incidents, const GArray *conditions)
{
	*incidents = (struct incidents){
		.conditions = conditions,
		.histories = g_new0(struct condition_history, conditions->len),
	};
}

void incidents_clear(struct incidents *incidents)
{
	g_free(incidents->histories);
}

static enum condition_kind kind_of(const struct incidents *incidents, const struct trigger *trigger)
{
	return g_array_index(incidents->conditions, struct condition, trigger->condition).kind;
}

/* A wait that hangs is found again and again, and must not prolong its incident for that. */
static void prolong(struct condition_history *history, const struct trigger *trigger)
{
	if (!trigger->goes_on || trigger->start_ns >= history->until_ns)
		history->until_ns = MAX(history->until_ns, trigger->end_ns);
}

static bool is_known(struct incidents *incidents, const struct trigger *trigger)
{
	struct condition_history *history = &incidents->histories[trigger->condition];
	const struct incident *last = &incidents->last;

	if (kind_of(incidents, trigger) == CONDITION_SIGNAL)
		return false;
	if (trigger->start_ns < history->until_ns + QUIET_NS &&
	    trigger->start_ns < history->began_ns + LONGEST_INCIDENT_NS) {
		prolong(history, trigger);
		return true;
	}
	history->began_ns = trigger->start_ns;
	history->until_ns = trigger->end_ns;
	/* Another condition may have been quicker to see the same thing. */
	return trigger->start_ns > last->first_ns - QUIET_NS &&
	       trigger->start_ns < MIN(last->trigger.end_ns, incidents->saved_until_ns);
}

static bool may_save(struct condition_history *history, int64_t now_ns)
{
	if (history->rested_ns - now_ns > (BURST - 1) * REGAIN_NS)
		return false;
	history->rested_ns = MAX(history->rested_ns, now_ns) + REGAIN_NS;
	return true;
}

static bool is_same(const struct trigger *a, const struct trigger *b)
{
	return a->thread_id == b->thread_id && a->start_ns < b->end_ns && b->start_ns < a->end_ns;
}

/* A deadlock says more than the waits that it is made of, and a long trigger more than a short. */
static bool outranks(const struct incidents *incidents, const struct trigger *new,
		     const struct trigger *old)
{
	if (kind_of(incidents, old) == CONDITION_DEADLOCK)
		return false;
	if (kind_of(incidents, new) == CONDITION_DEADLOCK)
		return true;
	return new->condition == old->condition &&
	       (new->end_ns - new->start_ns > old->end_ns - old->start_ns ||
		(old->goes_on && is_same(new, old)));
}

static void join(struct incidents *incidents, const struct trigger *trigger, int64_t now_ns)
{
	struct incident *incident = &incidents->pending;

	if (outranks(incidents, trigger, &incident->trigger))
		incident->trigger = *trigger;
	incident->first_ns = MIN(incident->first_ns, trigger->start_ns);
	if (!trigger->goes_on)
		incident->due_ns = MAX(incident->due_ns, trigger->end_ns + QUIET_NS);
	/* Somebody is waiting for this one. */
	if (kind_of(incidents, trigger) == CONDITION_SIGNAL)
		incident->latest_ns = MIN(now_ns + NS_PER_S, incident->latest_ns);
}

void incidents_add(struct incidents *incidents, const struct trigger *trigger, int64_t now_ns)
{
	struct incident *pending = &incidents->pending;
	const bool is_news = !is_known(incidents, trigger);

	if (incidents->is_pending) {
		if (is_news || trigger->start_ns > pending->first_ns - QUIET_NS)
			join(incidents, trigger, now_ns);
		return;
	}
	if (!is_news)
		return;
	if (!may_save(&incidents->histories[trigger->condition], now_ns)) {
		incidents->limited++;
		return;
	}
	incidents->is_pending = true;
	*pending = (struct incident){ .trigger = *trigger,
				      .first_ns = trigger->start_ns,
				      .latest_ns = now_ns + PATIENCE_NS };
	join(incidents, trigger, now_ns);
}

bool incidents_is_due(const struct incidents *incidents, int64_t now_ns)
{
	const struct incident *pending = &incidents->pending;

	return incidents->is_pending && (now_ns >= pending->latest_ns ||
					 (now_ns >= pending->due_ns && !pending->trigger.goes_on));
}

void incidents_close(struct incidents *incidents, int64_t until_ns)
{
	incidents->last = incidents->pending;
	incidents->saved_until_ns = until_ns;
	incidents->is_pending = false;
}
