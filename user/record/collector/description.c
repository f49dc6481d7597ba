#include "record/collector/description.h"

#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/procfs.h"
#include "record/keeper/features.h"

static char *describe_target(const struct collect_config *config)
{
	GString *text;

	if (config->mode == MODE_WRAP)
		return g_strjoinv(" ", config->app);
	if (config->mode == MODE_CGROUP)
		return g_strconcat("cgroup ", config->cgroup, NULL);
	if (config->mode != MODE_ATTACH)
		return g_strdup("the whole machine");
	if (config->name)
		return g_strconcat("processes named ", config->name, NULL);
	text = g_string_new("pid");
	for (guint i = 0; i < config->pids->len; i++)
		g_string_append_printf(text, "%c%d", i ? ',' : ' ',
				       g_array_index(config->pids, pid_t, i));
	return g_string_free(text, FALSE);
}

static void describe_machine(struct session_writer *writer)
{
	g_autofree char *boot_id = procfs_read("/proc/sys/kernel/random/boot_id");
	int64_t clock_error_ns = clocks_wall_error_ns();
	struct utsname machine;

	uname(&machine);
	session_set(writer, "hostname", "%s", machine.nodename);
	session_set(writer, "kernel", "%s", machine.release);
	session_set(writer, "arch", "%s", machine.machine);
	session_set(writer, "cpus", "%ld", sysconf(_SC_NPROCESSORS_ONLN));
	if (boot_id)
		session_set(writer, "boot_id", "%s", g_strchomp(boot_id));
	if (clock_error_ns >= 0)
		session_set(writer, "clock_error_ns", "%" PRId64, clock_error_ns);
}

void describe_recording(const struct recording *recording)
{
	static const char *const modes[] = { [MODE_WRAP] = "wrap",
					     [MODE_ATTACH] = "attach",
					     [MODE_SYSTEM] = "system",
					     [MODE_CGROUP] = "cgroup",
					     [MODE_HOST] = "host" };
	const struct collect_config *config = recording->config;
	struct session_writer *writer = recording->writer;
	g_autofree char *target = describe_target(config);
	g_autofree char *fallbacks = features_names(keeper_fit(recording->keeper).missing_features);

	describe_machine(writer);
	session_set(writer, "command", "%s", target);
	session_set(writer, "options", "%s", config->options_text);
	session_set(writer, "mode", "%s", modes[config->mode]);
	session_set(writer, "config", "%s",
		    config->preset == PRESET_THREADING ? "threading" : "default");
	session_set(writer, "backend", "%s",
		    recording->backend ? recording->backend->name : "none");
	if (recording->limitations)
		session_set(writer, "backend_lacks", "%s", recording->limitations);
	if (*fallbacks)
		session_set(writer, "kernel_lacks", "%s", fallbacks);
	session_set(writer, "monotonic_to_epoch_ns", "%" PRId64, recording->clocks.epoch_offset_ns);
	if (config->keep_ns)
		session_set(writer, "keep_ns", "%" PRId64, config->keep_ns);
	session_set(writer, "delay_ns", "%" PRId64, config->delay_ns);
	session_set(writer, "sample_period_ns", "%" PRId64, config->timer_ns);
	session_set(writer, "stack_depth", "%" PRId64, config->depth);
	session_set(writer, "trace_sched", "%d", config->trace_sched);
	session_set(writer, "trace_syscalls", "%d", config_hooks_syscalls(config));
	if (config->rank.variable && !recording->plan->adds_targets)
		session_set(writer, "rank", "%" PRId64, config->rank.number);
}
