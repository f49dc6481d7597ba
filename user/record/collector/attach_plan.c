#include "record/collector/attach_plan.h"

#include <errno.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/collector/name_pattern.h"
#include "record/core/syscall_table.h"
#include "record/keeper/perf_events.h"

#define SMALL_RING_BYTES (8U << 20)
#define LARGE_RING_BYTES (16U << 20)
#define FAST_SAMPLING_RING_BYTES (32U << 20)
#define CPUS_PER_SMALL_RING 4

static uint32_t power_of_two_above(uint64_t value)
{
	return 1U << g_bit_storage(MAX(value, 2) - 1);
}

static void size_rings(const struct collect_config *config, struct settings *settings)
{
	uint32_t wanted = ((uint32_t)sysconf(_SC_NPROCESSORS_ONLN) - 1) / CPUS_PER_SMALL_RING + 1;
	uint32_t rings = wanted == 1 ? 1 : MIN(power_of_two_above(wanted), MAX_RINGS);

	settings->page_size = (uint32_t)getpagesize();
	settings->ring_mask = rings - 1;
	settings->ring_bytes = wanted > MAX_RINGS ? LARGE_RING_BYTES : SMALL_RING_BYTES;
	/* Room for the copies of stacks that come while a large module's tables are compiled. */
	if (config->timer_ns < NS_PER_MS)
		settings->ring_bytes = FAST_SAMPLING_RING_BYTES;
	if (config->buffer_bytes)
		settings->ring_bytes = MAX(power_of_two_above((uint64_t)config->buffer_bytes),
					   settings->page_size);
}

static int find_cgroup(const char *given, __u64 *id, struct error *err)
{
	/* As /proc/PID/cgroup prints it, a path starts from wherever the hierarchy is mounted. */
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; i < G_N_ELEMENTS(roots); i++) {
		g_autofree char *path = g_strconcat(roots[i], given, NULL);
		struct statfs file_system;
		struct stat status;

		if (statfs(path, &file_system) == 0 && file_system.f_type == CGROUP2_SUPER_MAGIC &&
		    stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
			*id = status.st_ino;
			return 0;
		}
	}
	return fail(err, -ENOENT,
		    "'%s' is not a cgroup of version 2; give a directory under /sys/fs/cgroup",
		    given);
}

static int plan_target(const struct collect_config *config, struct attach_plan *plan,
		       struct error *err)
{
	struct settings *settings = &plan->settings;

	settings->own_pid = (__u32)getpid();
	if (config->mode == MODE_WRAP) {
		/* After a delay, the app is found like any process that is attached to. */
		settings->target_kind = config->delay_ns ? TARGET_PIDS : TARGET_LAUNCH;
	} else if (config->mode == MODE_CGROUP) {
		settings->target_kind = TARGET_CGROUP;
		return find_cgroup(config->cgroup, &settings->cgroup_id, err);
	} else if (config->name) {
		settings->target_kind = TARGET_NAME;
		return name_pattern_compile(config->name, &settings->name, err);
	} else if (config->mode == MODE_ATTACH) {
		settings->target_kind = TARGET_PIDS;
		plan->pid_count = MIN(config->pids->len, MAX_TARGET_PIDS);
		memcpy(plan->pids, config->pids->data, plan->pid_count * sizeof(pid_t));
	} else {
		settings->target_kind = TARGET_SYSTEM;
	}
	return 0;
}

int attach_plan_make(const struct collect_config *config, struct attach_plan *plan,
		     struct error *err)
{
	struct settings *settings = &plan->settings;

	size_rings(config, settings);
	syscall_fill_settings(settings);
	settings->stack_depth = (__u32)config->depth;
	settings->wait_period_ns = (__u64)config->timer_ns;
	settings->hooked_classes = config_hooks_syscalls(config) ? config->call_classes : 0;
	settings->trace_sched = config->trace_sched;
	settings->stack_at_switch_out = config->avoids_resume_hook;
	for (int i = 0; i < CALL_CLASSES; i++)
		settings->threshold_ns[i] = (__u64)config->threshold_ns[i];

	plan->verbose = config->verbose;
	plan->events[0] = sampled_timer((uint64_t)config->timer_ns);
	plan->event_count = 1;
	for (guint i = 0; config->events && i < config->events->len; i++)
		plan->events[plan->event_count++] =
			g_array_index(config->events, struct sampled_event, i);
	return plan_target(config, plan, err);
}
