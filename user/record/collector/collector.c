/* The recording's main loop. */
#include "record/collector/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/each.h"
#include "base/log.h"
#include "record/backends/access.h"
#include "record/collector/deadlock_watch.h"
#include "record/collector/stages.h"
#include "record/core/source.h"
#include "record/launch/signals.h"
#include "record/stacks/preload.h"
#include "record/threads/dispatch.h"

/* Flush twice a second, so that a crash loses less than the last second. */
#define TICK_NS (500 * NS_PER_MS)
/* After a wake-up, sleep this long so that events are handled in batches. */
#define REST_NS NS_PER_MS
#define MAX_FINAL_DRAINS 1000
#define FOR_EVER INT64_MAX

enum wake_reason {
	WAKE_TIME,
	WAKE_EVENTS,
	WAKE_STOP,
	WAKE_KEEPER_DIED
};

static enum wake_reason wait_for(struct collector *collector, int64_t wait_ns, bool for_events)
{
	struct recording *recording = &collector->recording;
	struct pollfd fds[] = {
		{ .fd = collector->signal_fd, .events = POLLIN },
		{ .fd = for_events ? keeper_socket(recording->keeper) : -1, .events = POLLRDHUP },
		{ .fd = for_events ? recording->epoll_fd : -1, .events = POLLIN },
		{ .fd = members_fd(collector->members), .events = POLLIN },
	};
	struct timespec timeout = { .tv_sec = MAX(wait_ns, 0) / NS_PER_S,
				    .tv_nsec = MAX(wait_ns, 0) % NS_PER_S };
	struct epoll_event ready[64];

	ppoll(fds, G_N_ELEMENTS(fds), wait_ns == FOR_EVER ? NULL : &timeout, NULL);
	if (fds[0].revents &&
	    (signals_handle(collector->signal_fd, &collector->app, recording->keeper) ||
	     collector->app.has_ended))
		return WAKE_STOP;
	if (fds[3].revents &&
	    members_serve(collector->members, recording, &collector->plan, &collector->app))
		return WAKE_STOP;
	if (fds[1].revents)
		return WAKE_KEEPER_DIED;
	if (!fds[2].revents)
		return WAKE_TIME;
	while (epoll_wait(recording->epoll_fd, ready, G_N_ELEMENTS(ready), 0) ==
	       G_N_ELEMENTS(ready))
		continue;
	return WAKE_EVENTS;
}

/* Returns false if the run was over first. */
static bool wait_out_delay(struct collector *collector)
{
	int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + collector->config->delay_ns;

	for (int64_t now = clock_ns(CLOCK_MONOTONIC); now < until_ns;
	     now = clock_ns(CLOCK_MONOTONIC)) {
		if (wait_for(collector, until_ns - now, false) == WAKE_STOP)
			return false;
	}
	return true;
}

static bool have_targets_ended(const struct collector *collector)
{
	const struct collect_config *config = collector->config;

	return config->pids && !config->app && collector->recording.backend &&
	       !collector->recording.threads.live;
}

static bool tick(struct collector *collector, collector_status *show_status)
{
	const struct collect_config *config = collector->config;
	struct recording *recording = &collector->recording;
	struct watchers *watchers = &collector->watchers;
	struct error err;

	if (!watchers_listen(watchers, recording))
		return false;
	if (recording_tick(recording,
			   watchers_want_segment_end(watchers, recording) ||
				   retention_ends_segment(&collector->retention, recording),
			   &err)) {
		log_warning("the recording ends here: %s", err.message);
		collector->has_failed_to_write = true;
		return false;
	}
	/* A short recording ends soon, and its summary reports the deadlock. */
	if (!config->duration_ns || config->duration_ns > 5 * NS_PER_S || config->saves_on_deadlock)
		watch_for_deadlock(recording);
	retention_age(&collector->retention, recording, watchers_held_segment(watchers));
	watchers_tell(watchers, recording, false);
	if (!config->app && !config->is_live && !config->has_saves)
		show_status(recording);
	return true;
}

static void run(struct collector *collector, collector_status *show_status)
{
	struct recording *recording = &collector->recording;
	int64_t now = clock_ns(CLOCK_MONOTONIC);
	int64_t began_ns = (int64_t)recording->start_ns + recording->clocks.namespace_offset_ns;
	int64_t end_ns = collector->config->duration_ns ? began_ns + collector->config->duration_ns
							: FOR_EVER;
	int64_t tick_ns = now + TICK_NS;
	int64_t poll_ns = recording->backend && recording->backend->poll_ns
				  ? recording->backend->poll_ns
				  : FOR_EVER;

	while (now < end_ns && !have_targets_ended(collector) && !collector->app.has_ended) {
		int64_t wait_ns = sources_poll(recording, MIN(MIN(tick_ns, end_ns) - now, poll_ns));
		enum wake_reason reason = wait_for(collector, wait_ns, true);

		if (reason == WAKE_KEEPER_DIED)
			recording_count_loss(
				recording, "keeper", 1,
				"the privileged process was killed, which ended the recording early; "
				"see the kernel's log for a lack of memory, and record again");
		if (reason == WAKE_STOP || reason == WAKE_KEEPER_DIED ||
		    clock_ns(CLOCK_MONOTONIC) >= end_ns)
			return;
		recording_drain(recording);
		now = clock_ns(CLOCK_MONOTONIC);
		if ((now >= tick_ns || session_segment_is_full(recording->writer)) &&
		    now < end_ns) {
			if (!tick(collector, show_status))
				return;
			tick_ns = now + TICK_NS;
		} else if (reason == WAKE_EVENTS) {
			sources_poll(recording, 0);
			if (wait_for(collector, REST_NS, false) == WAKE_STOP)
				return;
		}
		now = clock_ns(CLOCK_MONOTONIC);
	}
}

static bool has_live_threads(struct recording *recording, const void *pid)
{
	const struct process *process = process_by_pid(&recording->threads, *(const pid_t *)pid);

	return process && process->live_threads;
}

static void warn_of_running_children(const struct recording *recording, pid_t app_pid)
{
	const struct process *example = NULL;
	unsigned int count = 0;

	FOR_EACH_VALUE (const struct process, process, recording->threads.processes) {
		if (process->live_threads && process->pid != app_pid) {
			example = process;
			count++;
		}
	}
	if (example)
		log_warning(
			"the app has ended and left %u process%s still running, such as %s (pid %d); to "
			"follow a daemon, use -p",
			count, count == 1 ? "" : "es", example->name, example->pid);
}

/*
 * Drain a bounded number of times: a daemon that the app left behind would keep us here for ever.
 * Stop sooner if more data would age out the threads' last records.
 */
static void drain_sources(struct recording *recording)
{
	struct error err;

	for (int round = 0; round < MAX_FINAL_DRAINS && sources_poll(recording, TICK_NS) == 1;
	     round++) {
		if (session_segment_is_full(recording->writer) &&
		    (session_is_ageing(recording->writer) ||
		     recording_tick(recording, false, &err)))
			return;
	}
}

static void warn_of_overrun(const struct recording *recording)
{
	int64_t asked_ns = recording->config->duration_ns;
	int64_t span_ns = (int64_t)(recording->end_ns - recording->start_ns);

	if (asked_ns && span_ns - asked_ns > MAX(asked_ns / 10, TICK_NS))
		log_warning(
			"the recording covers %.1f s and not the %g s of --duration, as unspool "
			"could not keep up; give it more CPU time, or narrow reports with --to",
			(double)span_ns / NS_PER_S, (double)asked_ns / NS_PER_S);
}

static void close_session(struct collector *collector)
{
	struct session_writer *writer = g_steal_pointer(&collector->recording.writer);
	bool is_removed = session_is_removed(writer);
	struct error err;
	int rc = session_flush(writer, &err);

	collector->session_dir = g_strdup(session_path(writer));
	collector->losses = session_describe_losses(writer);
	if (!is_removed)
		collector->session_fd = fcntl(session_directory(writer), F_DUPFD_CLOEXEC, 0);
	if ((session_close(writer, &err) || (rc && !collector->has_failed_to_write)) && !is_removed)
		log_warning("the session lacks its last moments: %s", err.message);
}

static void finish(struct collector *collector)
{
	struct recording *recording = &collector->recording;

	if (collector->members)
		members_close(collector->members, recording->writer);
	if (collector->app.has_ended) {
		recording_drain(recording);
		recording_await_ends(recording, has_live_threads, &collector->app.pid);
		drain_sources(recording);
		session_set(recording->writer, "exit_status", "%d", collector->app.status);
	}
	recording_finish(recording);
	warn_of_overrun(recording);
	if (collector->app.has_ended && collector->config->mode == MODE_WRAP)
		warn_of_running_children(recording, collector->app.pid);
	finish_deadlock_report(recording);
	watchers_listen(&collector->watchers, recording);
	session_flush(recording->writer, &(struct error){ 0 });
	watchers_tell(&collector->watchers, recording, true);
	recording_clear(recording);
	/* With the app still running, the keeper may have to pass a signal on. */
	if (app_is_running(&collector->app))
		keeper_detach_all(recording->keeper);
	else
		keeper_stop(recording->keeper);
	close_session(collector);
	watchers_end(&collector->watchers);
}

static void say_limits(const struct recording *recording)
{
	g_autofree char *limits =
		access_fallback_limits(keeper_fit(recording->keeper), recording->plan);

	if (recording->limitations)
		log_warning("%s", recording->limitations);
	if (limits)
		log_note("%s", limits);
}

static int begin(struct collector *collector, struct error *err)
{
	struct app *app = &collector->app;
	bool is_delayed = collector->config->delay_ns;
	int rc = 0;

	if (signals_handle(collector->signal_fd, &(struct app){ 0 }, NULL) || app_poll(app))
		return fail(err, -EINTR,
			    "interrupted before the recording began; nothing was written");
	if (collector->config->mode == MODE_WRAP)
		preload_await(collector->recording.preload);
	if (is_delayed && app->pid)
		rc = app_release(app, collector->config, err);
	if (!rc && is_delayed && !wait_out_delay(collector))
		log_warning(
			"the run ended within the --delay, so the session is empty; shorten it");
	else if (!rc)
		collector->has_outlasted_delay = true;
	if (!rc)
		rc = recording_start(&collector->recording, err);
	if (rc)
		return rc;
	say_limits(&collector->recording);
	/* The ranks that share this collector each print the line themselves. */
	if (!collector->members)
		log_progress("Profiling started");
	watchers_tell(&collector->watchers, &collector->recording, false);
	return !is_delayed && app->pid ? app_release(app, collector->config, err) : 0;
}

int collector_record(struct collector *collector, collector_status *show_status, struct error *err)
{
	int rc = begin(collector, err);

	if (rc)
		return rc;
	if (collector->has_outlasted_delay)
		run(collector, show_status);
	if (collector->members && !members_have_run(collector->members))
		return fail(err, -ESRCH, "no rank started its app");
	finish(collector);
	/* What ended the recording may have come twice, and must not skip the report too. */
	signals_handle(collector->signal_fd, &collector->app, collector->recording.keeper);
	return 0;
}

bool collector_find_session(struct collector *collector)
{
	return collector->session_fd >= 0 &&
	       session_follow_directory(collector->session_fd, &collector->session_dir);
}

int collector_wait_for_child(struct collector *collector, pid_t child)
{
	int status = 0;

	while (waitpid(child, &status, WNOHANG) == 0) {
		poll(&(struct pollfd){ .fd = collector->signal_fd, .events = POLLIN }, 1, -1);
		if (signals_handle(collector->signal_fd, &collector->app,
				   collector->recording.keeper)) {
			kill(child, SIGKILL);
			waitpid(child, NULL, 0);
			return -EINTR;
		}
	}
	return status;
}

void collector_wait_for_app(struct collector *collector)
{
	while (collector->app.pid && !app_poll(&collector->app))
		wait_for(collector, FOR_EVER, false);
}
