#include "record/keeper/grant.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/procfs.h"
#include "record/keeper/features.h"
#include "record/keeper/perf_events.h"
#include "record/keeper/privileges.h"
#include "record/keeper/target_files.h"

/* The timer interrupts every CPU, and so other users' programs too. */
#define SHORTEST_PERIOD_NS NS_PER_MS
#define LARGEST_RING_BYTES (64U << 20)
#define MOST_MAP_ENTRIES (1U << 20)
#define YAMA_DESCENDANTS_ONLY 1
#define MAX_ANCESTORS 64

bool grant_is_available(void)
{
	return access(GRANTED_KEEPER, X_OK) == 0;
}

static bool opens_unprivileged(pid_t tid, const char *name)
{
	int fd;

	suspend_capabilities(true);
	fd = open_process_file(tid, name);
	suspend_capabilities(false);
	return fd >= 0 && close(fd) == 0;
}

static pid_t parent_of(pid_t pid)
{
	struct task_stat stat;

	return procfs_stat(pid, 0, &stat) ? stat.ppid : 0;
}

static bool descends_from_caller(pid_t pid)
{
	for (int i = 0; i < MAX_ANCESTORS && pid > 1; i++, pid = parent_of(pid)) {
		if (pid == getppid())
			return true;
	}
	return false;
}

bool grant_may_debug(pid_t tid)
{
	if (tid <= 0)
		return false;
	/* Yama may let the caller debug its descendants, which are not ours. */
	return opens_unprivileged(tid, "mem") ||
	       (kernel_setting("yama/ptrace_scope", 0) == YAMA_DESCENDANTS_ONLY &&
		opens_unprivileged(tid, "environ") && descends_from_caller(tid));
}

bool grant_shares_map(const char *name, bool is_per_cpu)
{
	/* Scratch maps may hold kernel pointers. */
	if (g_str_has_suffix(name, "_scratch"))
		return false;
	return !is_per_cpu || strcmp(name, "losses") == 0;
}

static bool is_power_of_two(uint32_t value)
{
	return value && !(value & (value - 1));
}

static bool is_well_formed(const struct attach_plan *plan)
{
	const struct settings *settings = &plan->settings;

	for (unsigned int i = 0; i < plan->extra_count && i < MAX_EXTRAS; i++) {
		if (!memchr(plan->extras[i].name, '\0', BPF_NAME_BYTES) ||
		    g_str_has_prefix(plan->extras[i].name, "ring_") ||
		    g_str_equal(plan->extras[i].name, "hold_scratch") ||
		    g_str_equal(plan->extras[i].name, "threads") ||
		    plan->extras[i].map_entries > MOST_MAP_ENTRIES)
			return false;
	}
	return plan->pid_count <= MAX_TARGET_PIDS && plan->extra_count <= MAX_EXTRAS &&
	       plan->event_count >= 1 && plan->event_count <= MAX_SAMPLED_EVENTS &&
	       settings->ring_mask < MAX_RINGS && is_power_of_two(settings->ring_mask + 1) &&
	       is_power_of_two(settings->ring_bytes) && settings->stack_depth <= MAX_STACK_DEPTH;
}

static int confine_events(struct attach_plan *plan, struct error *err)
{
	if (plan->events[0].period < SHORTEST_PERIOD_NS)
		return fail(
			err, -EPERM,
			"the grant allows sampling every millisecond at most; raise --timer-interval");
	plan->events[0] = sampled_timer(plan->events[0].period);
	plan->settings.wait_period_ns = plan->events[0].period;
	for (unsigned int i = 1; i < plan->event_count; i++) {
		struct sampled_event *event = &plan->events[i];
		g_autofree char *name = g_strndup(event->name, sizeof(event->name) - 1);
		uint64_t period = event->period;

		if (sampled_event_parse(name, event, err) || event->type == PERF_TYPE_RAW ||
		    strchr(name, ':') || period < event->period)
			return fail(
				err, -EPERM,
				"the grant allows only named events, at their default period or longer; "
				"change -e");
		event->period = period;
	}
	return 0;
}

int grant_confine_plan(struct attach_plan *plan, struct error *err)
{
	struct settings *settings = &plan->settings;

	if (!is_well_formed(plan))
		return fail(err, -EINVAL,
			    "the keeper was sent a malformed plan; reinstall unspool");
	if (settings->target_kind != TARGET_LAUNCH && settings->target_kind != TARGET_PIDS)
		return fail(
			err, -EPERM,
			"the grant covers only your own processes; give an app or -p, or use sudo");
	if (settings->ring_bytes > LARGEST_RING_BYTES)
		return fail(err, -EPERM,
			    "the grant allows buffers of 64MB at most; lower --buffer-size");
	for (unsigned int i = 0; i < plan->pid_count; i++) {
		if (!grant_may_debug(plan->pids[i]))
			return fail(
				err, -EPERM,
				"the grant covers only processes that you could debug, and %d is not "
				"one; use sudo",
				plan->pids[i]);
	}

	/* The keeper then knows no types but the kernel's own, which a user cannot steer. */
	settings->missing_features &= ~(uint32_t)FEATURE_BTF;
	settings->grant =
		(struct grant_settings){ .confines = true, .uid = getuid(), .gid = getgid() };
	settings->hides_kernel = true;
	settings->page_size = (__u32)getpagesize();
	plan->kind = KEEPER_GRANTED;
	plan->app_pid = 0;
	/* The verifier's log has kernel addresses. */
	plan->verbose = false;
	return confine_events(plan, err);
}
