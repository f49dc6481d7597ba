/* Host counters as a part of `collect`. */
#include "record/core/source.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "record/sources/host/machine.h"
#include "record/sources/host/processes.h"
#include "record/sources/host/topology.h"

#define MAX_FREQUENCY 50
#define HOST_OSRT (HOST_NETWORK << 1)

/* Readings are spaced out until each kind takes at most this part of a CPU. */
#define DUTY_DIVISOR 25

enum {
	READ_TARGET,
	READ_MACHINE,
	READ_PROCESSES,
	READINGS
};

struct reading {
	struct series_set *every, *changes; /* NULL if it is not taken */
	int64_t due_ns;
};

struct host {
	unsigned int target_topics, machine_topics;
	int64_t frequency;
	struct recording *recording;
	struct target *target;
	struct reading readings[READINGS];
	struct machine_load load_at_start;
};

static const struct option_spec host_options[] = {
	{ .name = "host-sys",
	  .value = "LIST",
	  .parse = parse_choice_set,
	  .field = offsetof(struct host, target_topics),
	  .choices = (const char *const[]){ "cpu", "mem", "disk", "network", "osrt", NULL },
	  .help = "Record the target's use of these over time; osrt is --osrt-event syscall" },
	{ .name = "host-sys-usage",
	  .value = "LIST",
	  .parse = parse_choice_set,
	  .field = offsetof(struct host, machine_topics),
	  .choices = (const char *const[]){ "cpu", "mem", NULL },
	  .help = "Likewise for the machine and each of its processes; needs no target" },
	{ .name = "host-sys-usage-freq",
	  .value = "HZ",
	  .parse = parse_count,
	  .min = 1,
	  .max = MAX_FREQUENCY,
	  .field = offsetof(struct host, frequency),
	  .help = "Read the counters this often (default 50)" },
	{ 0 },
};

static int plan(void *state, struct source_plan *plan, struct error *err)
{
	struct collect_config *config = plan->config;
	const char *work_path = getenv("ASCEND_WORK_PATH");
	struct host *host = state;

	if (config->mode == MODE_HOST && host->target_topics)
		return fail(err, -EINVAL,
			    "--host-sys needs a target; give an app or --host-sys-pid, or use "
			    "--host-sys-usage for the machine");
	if (config->mode == MODE_HOST && host->machine_topics && !config->output &&
	    !(work_path && *work_path))
		return fail(err, -EINVAL,
			    "--host-sys-usage without an app needs --output; add "
			    "--output DIR");
	if (host->target_topics & HOST_OSRT)
		config->call_classes = (1U << CALL_CLASSES) - 1;
	host->target_topics &= ~HOST_OSRT;
	host->frequency = host->frequency ?: MAX_FREQUENCY;
	plan->needs_no_target |= host->machine_topics != 0;
	return SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct host *host = state;

	host->recording = recording;
	topology_record(recording->writer);
	host->load_at_start = machine_load_read();
	if (host->target_topics)
		host->target = target_new(host->target_topics, recording->keeper);
	for (int i = 0; i < READINGS; i++) {
		if (!(i == READ_TARGET ? host->target_topics : host->machine_topics))
			continue;
		host->readings[i].every = series_set_new(recording->writer, false);
		host->readings[i].changes = series_set_new(recording->writer, true);
	}
}

static void on_process(void *state, struct process *process, struct process *parent G_GNUC_UNUSED,
		       enum process_change change)
{
	struct host *host = state;

	if (host->target && change != PROCESS_ENDED)
		target_add(host->target, process->pid, process->id, change == PROCESS_FOUND);
}

static void read_target(struct host *host, const struct reading *reading)
{
	target_read(host->target, reading->every, reading->changes);
	if (host->target_topics & HOST_DISK)
		machine_read_disks(reading->changes);
	if (host->target_topics & HOST_NETWORK && target_first_pid(host->target))
		machine_read_network(reading->every, target_first_pid(host->target));
}

static void take_reading(struct host *host, int which)
{
	const struct recording *recording = host->recording;
	struct reading *reading = &host->readings[which];
	const int64_t cpu_before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const int64_t now = recording_time(recording, recording_now(recording));
	const int64_t period = NS_PER_S / host->frequency;
	int64_t earliest;

	series_begin(reading->every, now);
	series_begin(reading->changes, now);
	if (which == READ_TARGET)
		read_target(host, reading);
	if (which == READ_MACHINE && host->machine_topics & HOST_CPU)
		machine_read_cpus(reading->every);
	if (which == READ_MACHINE && host->machine_topics & HOST_MEMORY)
		machine_read_memory(reading->every);
	if (which == READ_PROCESSES)
		machine_read_processes(reading->changes, host->machine_topics);
	series_end(reading->every);
	series_end(reading->changes);

	earliest = now + (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * DUTY_DIVISOR;
	reading->due_ns = (now - reading->due_ns < period / 2 ? reading->due_ns : now) + period;
	reading->due_ns = MAX(reading->due_ns, earliest);
}

static int64_t poll_counters(void *state)
{
	struct host *host = state;
	struct recording *recording = host->recording;
	const int64_t now = recording_time(recording, recording_now(recording));
	int64_t soonest = INT64_MAX;

	for (int i = 0; i < READINGS; i++) {
		if (!host->readings[i].every)
			continue;
		if (now >= host->readings[i].due_ns)
			take_reading(host, i);
		soonest = MIN(soonest, host->readings[i].due_ns);
	}
	return soonest == INT64_MAX ? 0 : MAX(soonest - now, 1);
}

static void ready(void *state)
{
	const struct host *host = state;

	if (host->target_topics & HOST_NETWORK)
		machine_record_network_speed(host->recording->writer);
}

static void tick(void *state)
{
	struct host *host = state;

	for (int i = 0; i < READINGS && host->recording->closing_ns; i++)
		if (host->readings[i].every)
			take_reading(host, i);
}

static void finish(void *state)
{
	struct host *host = state;
	struct recording *recording = host->recording;

	machine_load_record(&host->load_at_start, recording->writer);
	if (host->target)
		session_count_loss(recording->writer, "disk_counters",
				   target_count_unreadable(host->target),
				   "the disk traffic of these processes is left out, as only their "
				   "own user may read it; record as that user");
}

static void clear(void *state)
{
	struct host *host = state;

	for (int i = 0; i < READINGS; i++) {
		g_clear_pointer(&host->readings[i].every, series_set_free);
		g_clear_pointer(&host->readings[i].changes, series_set_free);
	}
	g_clear_pointer(&host->target, target_free);
}

const struct source host_source = {
	.title = "Host counters",
	.options = host_options,
	.state_size = sizeof(struct host),
	.plan = plan,
	.start = start,
	.ready = ready,
	.on_process = on_process,
	.poll = poll_counters,
	.tick = tick,
	.finish = finish,
	.clear = clear,
};
