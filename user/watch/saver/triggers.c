#include "watch/saver/triggers.h"

#include <malloc.h>

#include "base/clock.h"
#include "base/glob.h"
#include "base/log.h"

/* After an analysis, suspects wait this many times as long as it took, within a limit. */
#define REST_FACTOR 20
#define LONGEST_REST_NS (15 * NS_PER_S)

static const struct condition *condition_at(const struct triggers *triggers, guint index)
{
	return &g_array_index(triggers->incidents->conditions, struct condition, index);
}

static guint condition_count(const struct triggers *triggers)
{
	return triggers->incidents->conditions->len;
}

/* 0 if there is none of that kind. */
static int64_t shortest_of(const struct triggers *triggers, enum condition_kind kind)
{
	int64_t shortest_ns = 0;

	for (guint i = 0; i < condition_count(triggers); i++) {
		const struct condition *condition = condition_at(triggers, i);

		if (condition->kind == kind && (!shortest_ns || condition->time_ns < shortest_ns))
			shortest_ns = condition->time_ns;
	}
	return shortest_ns;
}

void triggers_init(struct triggers *triggers, struct feed *feed, struct incidents *incidents)
{
	*triggers = (struct triggers){ .incidents = incidents, .feed = feed };
	activity_init(&triggers->activity, feed->link->collector_pid);
	triggers->activity.stall_ns = shortest_of(triggers, CONDITION_STALL);
	triggers->activity.lock_ns = shortest_of(triggers, CONDITION_LOCK);
}

void triggers_clear(struct triggers *triggers)
{
	activity_clear(&triggers->activity);
}

static void fire(struct triggers *triggers, struct trigger trigger)
{
	const struct seen_thread *thread = activity_thread(&triggers->activity, trigger.thread_id);

	if (!thread || !activity_is_own(&triggers->activity, thread))
		incidents_add(triggers->incidents, &trigger, triggers->feed->latest.now_ns);
}

/* Fires for each row whose time from the column `start` to end_ns meets the condition. */
static void check_rows(struct triggers *triggers, guint index, const struct record_batch *batch,
		       const char *start)
{
	const struct condition *condition = condition_at(triggers, index);
	const size_t from = batch_column(batch, start), to = batch_column(batch, "end_ns");

	for (size_t row = 0; row < batch->rows; row++) {
		struct trigger trigger = { .condition = index,
					   .start_ns = batch_int(batch, row, from),
					   .end_ns = batch_int(batch, row, to) };
		const char *name;

		if (trigger.end_ns == RECORD_NULL ||
		    trigger.end_ns - trigger.start_ns < condition->time_ns)
			continue;
		name = condition->range ? batch_text(batch, row, batch_column(batch, "name"))
					: NULL;
		if (condition->range && g_strcmp0(name, condition->range) != 0 &&
		    !glob_matches(condition->range, name ?: ""))
			continue;
		trigger.thread_id = MAX(batch_int(batch, row, batch_column(batch, "thread_id")), 0);
		fire(triggers, trigger);
	}
}

void triggers_take(struct triggers *triggers, const struct record_batch *batch)
{
	activity_take(&triggers->activity, batch);
	for (guint i = 0; i < condition_count(triggers); i++) {
		const enum condition_kind kind = condition_at(triggers, i)->kind;

		if (kind == CONDITION_QUEUE && g_str_equal(batch->type->name, "off_cpu"))
			check_rows(triggers, i, batch, "woken_ns");
		else if (kind == CONDITION_RANGE && g_str_equal(batch->type->name, "mark"))
			check_rows(triggers, i, batch, "start_ns");
	}
}

static void check_bulletin(struct triggers *triggers)
{
	const struct bulletin *latest = &triggers->feed->latest;

	for (guint i = 0; i < condition_count(triggers); i++) {
		const enum condition_kind kind = condition_at(triggers, i)->kind;

		if (kind == CONDITION_SIGNAL && latest->signals != triggers->known.signals)
			fire(triggers,
			     (struct trigger){ i, 0, latest->now_ns, latest->now_ns, false });
		if (kind == CONDITION_DEADLOCK &&
		    latest->deadlock_start_ns != triggers->known.deadlock_start_ns)
			fire(triggers,
			     (struct trigger){ i, latest->deadlock_thread_id,
					       latest->deadlock_start_ns, latest->now_ns, false });
	}
	triggers->known = *latest;
}

static int confirm(struct triggers *triggers, struct model *model, int64_t since_ns,
		   struct error *err)
{
	g_autoptr(sqlite3_stmt) found = NULL;
	int rc = sql_prepare_file(model->db, "watch/saver/confirmed.sql", &found, err);

	for (guint i = 0; rc == 0 && i < condition_count(triggers); i++) {
		const struct condition *condition = condition_at(triggers, i);

		if (condition->kind != CONDITION_STALL && condition->kind != CONDITION_LOCK)
			continue;
		sqlite3_bind_int(found, 1, condition->kind == CONDITION_STALL);
		sqlite3_bind_int64(found, 2, condition->time_ns);
		sqlite3_bind_int64(found, 3, since_ns);
		while ((rc = sql_step(found, err)) > 0)
			fire(triggers, (struct trigger){ i, sqlite3_column_int64(found, 0),
							 sqlite3_column_int64(found, 1),
							 sqlite3_column_int64(found, 2),
							 sqlite3_column_int(found, 3) });
	}
	return rc;
}

static void analyse(struct triggers *triggers, struct suspicion suspicion)
{
	const struct feed *feed = triggers->feed;
	g_autoptr(Model) model = NULL;
	struct error err;
	int rc = feed_open_window(feed->link, feed_checkpoint(feed, suspicion.context_ns).position,
				  feed->latest.end, &model, &err);

	if (rc == 0) {
		activity_ask(&triggers->activity);
		activity_learn(&triggers->activity, model);
		rc = confirm(triggers, model, suspicion.since_ns, &err);
	}
	if (rc < 0 && !triggers->has_warned)
		log_warning("stalls and waits for locks go unnoticed for now: %s", err.message);
	triggers->has_warned = rc < 0;
}

static struct suspicion all_suspicion(const struct triggers *triggers)
{
	struct suspicion suspicion = triggers->activity.suspicion;

	suspicion_add(&suspicion, triggers->activity.routine);
	return suspicion;
}

/* A save should know of all that belongs to its incident, but must not wait long for that. */
static bool is_time_to_analyse(const struct triggers *triggers)
{
	const struct incidents *incidents = triggers->incidents;
	const struct bulletin *latest = &triggers->feed->latest;

	if (latest->is_last)
		return true;
	if (incidents_is_due(incidents, latest->now_ns))
		return !triggers->is_costly;
	if (incidents->is_pending && !incidents->pending.trigger.goes_on && triggers->is_costly)
		return false;
	return latest->now_ns >= triggers->next_analysis_ns;
}

void triggers_settle(struct triggers *triggers)
{
	const int64_t now_ns = triggers->feed->latest.now_ns;
	struct suspicion suspicion;
	int64_t cpu_ns, took_ns;

	activity_settle(&triggers->activity, now_ns);
	activity_begin_period(&triggers->activity, now_ns);
	check_bulletin(triggers);
	suspicion = all_suspicion(triggers);
	if (!suspicion.since_ns || !is_time_to_analyse(triggers))
		return;
	triggers->activity.suspicion = triggers->activity.routine = (struct suspicion){ 0 };
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	took_ns = clock_ns(CLOCK_MONOTONIC);
	analyse(triggers, suspicion);
	malloc_trim(0);
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	took_ns = clock_ns(CLOCK_MONOTONIC) - took_ns;
	triggers->is_costly = took_ns > NS_PER_S;
	triggers->next_analysis_ns = now_ns + took_ns + MIN(REST_FACTOR * cpu_ns, LONGEST_REST_NS);
}

int64_t triggers_needed_from(const struct triggers *triggers)
{
	return all_suspicion(triggers).since_ns;
}
