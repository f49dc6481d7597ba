#include "cli/collect_watch.h"

#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "watch/live/live.h"
#include "watch/saver/conditions.h"

/* Data goes a segment at a time, so this many keep the disk's use steady. */
#define SEGMENTS_PER_WINDOW 16
/* An analysis of the last seconds reads all the definitions of their segments. */
#define LONGEST_WATCHED_SEGMENT_NS (10 * NS_PER_S)

static int64_t window_of(const struct collect_config *config)
{
	return config->keep_ns ?: DEFAULT_WINDOW_S * NS_PER_S;
}

/* A wait below its threshold has no record, and so could be no trigger. */
static void list_waits_from(struct collect_config *config, enum call_class class, int64_t time_ns)
{
	config->threshold_ns[class] = MIN(config->threshold_ns[class], time_ns);
}

static void take_condition(struct collect_config *config, const struct condition *condition)
{
	config->has_saves = true;
	config->saves_on_signal |= condition->kind == CONDITION_SIGNAL;
	config->saves_on_deadlock |= condition->kind == CONDITION_DEADLOCK;
	config->saves_on_range |= condition->kind == CONDITION_RANGE;
	config->saves_on_waits |=
		condition->kind != CONDITION_SIGNAL && condition->kind != CONDITION_RANGE;
	if (condition->kind == CONDITION_LOCK)
		list_waits_from(config, CLASS_PTHREAD, condition->time_ns);
	if (condition->kind == CONDITION_QUEUE)
		list_waits_from(config, CLASS_SYSCALL, condition->time_ns);
}

int collect_watch_resolve(struct collect_config *config, const GArray *conditions,
			  struct error *err)
{
	for (guint i = 0; conditions && i < conditions->len; i++)
		take_condition(config, &g_array_index(conditions, struct condition, i));
	if (config->is_live && config->mode == MODE_WRAP)
		return fail(
			err, -EINVAL,
			"--live needs the terminal, which belongs to the app; start the app, and "
			"attach with -p PID --live");
	if (config->is_live && config->mode == MODE_HOST)
		return fail(err, -EINVAL,
			    "--live shows threads; give -p PID, --name, --cgroup or -a");
	if (config->keep_ns || config->has_saves)
		config->segment_ns = MAX(window_of(config) / SEGMENTS_PER_WINDOW, NS_PER_S);
	if (config->is_live || config->saves_on_waits)
		config->segment_ns =
			MIN(config->segment_ns ?: INT64_MAX, LONGEST_WATCHED_SEGMENT_NS);
	return 0;
}

static bool has_terminal(void)
{
	return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

void collect_watch_plan(const struct collect_config *config, struct saver_setup *saves,
			struct watchers *watchers)
{
	saves->window_ns = window_of(config);
	saves->storage_limit_bytes = config->storage_limit_bytes;
	if (config->is_live)
		watchers->all[watchers->count++] = (struct watcher){
			.name = "unspool-live",
			.run = live_run,
			.wants_terminal = !config->app && has_terminal() && live_can_draw(),
		};
	if (config->has_saves)
		watchers->all[watchers->count++] = (struct watcher){ .name = "unspool-saves",
								     .run = saver_run,
								     .context = saves,
								     .is_essential = true };
}
