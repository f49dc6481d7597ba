/* Why threads queue for a CPU: their cgroups, those cgroups' quotas, and who preempts them. */
#include "record/core/source.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/each.h"
#include "queue_totals.h"
#include "record/core/kernel_sums.h"
#include "record/sources/cpu/quotas.h"

#define MACHINE_SUM_ENTRIES 131072
/* Deleting a sum races with its next gain, which would be lost. So wait until it is stale. */
#define STALE_NS (2 * NS_PER_S)

/* user/model/schema says what each field means. */
struct queue_record {
	int64_t thread_id, time_ns, by_pid, measured_ns, sampled_ns;
	const char *by_name, *by_cgroup;
};

static const struct record_field preemption_fields[] = {
	RECORD_FIELD(queue_record, thread_id, FIELD_ID),
	RECORD_FIELD(queue_record, time_ns, FIELD_TIME),
	RECORD_FIELD(queue_record, by_pid, FIELD_ID),
	RECORD_FIELD(queue_record, by_name, FIELD_TEXT),
	RECORD_FIELD(queue_record, by_cgroup, FIELD_TEXT),
	RECORD_FIELD(queue_record, measured_ns, FIELD_INT),
	RECORD_FIELD(queue_record, sampled_ns, FIELD_INT),
	{ 0 },
};

static const struct record_type preemption_type = { "preemption", false, preemption_fields };

struct cpu_source {
	struct recording *recording;
	struct cgroups *cgroups;
	struct quotas *quotas;
	struct kernel_sums *sums; /* NULL without BPF */
	GHashTable *blamed;	  /* quotas_blame's answers in this tick */
};

static int plan(void *state G_GNUC_UNUSED, struct source_plan *plan,
		struct error *err G_GNUC_UNUSED)
{
	if (plan->attach &&
	    (plan->config->mode == MODE_SYSTEM || plan->config->mode == MODE_CGROUP))
		plan_size_map(plan->attach, "queue_sums", MACHINE_SUM_ENTRIES);
	return plan->config->mode == MODE_HOST ? SOURCE_IDLE : SOURCE_ACTIVE;
}

static void start(void *state, struct recording *recording)
{
	struct cpu_source *cpu = state;

	cpu->recording = recording;
	cpu->cgroups = cgroups_new();
	cpu->quotas = quotas_new(recording, cpu->cgroups);
	cpu->blamed = g_hash_table_new(NULL, NULL);
	if (!recording->backend || !recording->backend->uses_bpf)
		return;
	cpu->sums = kernel_sums_new(recording->keeper, "queue_sums", sizeof(struct queue_sum));
	session_set(recording->writer, "trace_preemptors", "1");
	session_set(recording->writer, "collector_pid", "%d", getpid());
}

static void place(struct cpu_source *cpu, struct process *process, struct cgroup_paths paths)
{
	quotas_watch(cpu->quotas, paths.cpu);
	if (process->cgroup != paths.name)
		process->written_in = 0;
	process->cgroup = paths.name;
}

static void on_process(void *state, struct process *process, struct process *parent,
		       enum process_change change)
{
	struct cpu_source *cpu = state;

	if (change == PROCESS_FORKED)
		process->cgroup = parent->cgroup;
	/* With BPF, each snapshot tells where the process is now. */
	else if (change == PROCESS_LAUNCHED || (!cpu->sums && change != PROCESS_ENDED)) {
		struct cgroup_paths paths = cgroups_of_process(cpu->cgroups, process->pid);

		if (paths.name)
			place(cpu, process, paths);
	}
}

static void place_processes(void *state)
{
	struct cpu_source *cpu = state;

	FOR_EACH_VALUE (struct process, process, cpu->recording->threads.processes) {
		if (process->has_moved)
			place(cpu, process,
			      cgroups_by_ids(cpu->cgroups, process->cgroup_ids, process->pid));
		process->has_moved = false;
	}
}

static const char *throttler_of(struct cpu_source *cpu, const char *path)
{
	if (path && !g_hash_table_contains(cpu->blamed, path))
		g_hash_table_insert(cpu->blamed, (gpointer)path,
				    (gpointer)quotas_blame(cpu->quotas, path));
	return g_hash_table_lookup(cpu->blamed, path);
}

static bool write_gain(void *context, const struct thread *thread, uint32_t number, const void *sum,
		       void *written)
{
	struct cpu_source *cpu = context;
	const struct queue_sum *now = sum;
	struct queue_sum *before = written;
	char name[THREAD_NAME_BYTES] = { 0 };
	struct cgroup_paths paths;
	struct queue_record record = {
		.thread_id = thread->id,
		.time_ns = recording_time(cpu->recording, thread->ledger.interval_ns),
		.measured_ns = (int64_t)(now->measured_ns - before->measured_ns),
		.sampled_ns = (int64_t)(now->sampled_ns - before->sampled_ns),
	};

	if (!record.measured_ns && !record.sampled_ns)
		return thread->has_exited ||
		       (now->updated_ns && now->updated_ns + STALE_NS < thread->ledger.until_ns);
	paths = cgroups_by_ids(cpu->cgroups, now->by.cgroups, (pid_t)now->by.pid);
	if (number == THROTTLED) {
		record.by_cgroup = throttler_of(cpu, paths.cpu);
	} else {
		record.by_pid = now->by.pid;
		record.by_name = memcpy(name, now->by.name, sizeof(name) - 1);
		record.by_cgroup = paths.name;
	}
	/* The kernel side's first look at a run queue can take an old throttle for a new one. */
	if (record.by_name || record.by_cgroup || !paths.cpu)
		session_write(cpu->recording->writer, &preemption_type, &record);
	*before = *now;
	return thread->has_exited;
}

static void tick(void *state)
{
	struct cpu_source *cpu = state;

	quotas_write(cpu->quotas);
	cgroups_allow_scan(cpu->cgroups);
	place_processes(cpu);
	g_hash_table_remove_all(cpu->blamed);
	if (cpu->sums && !kernel_sums_read(cpu->sums, &cpu->recording->threads, write_gain, cpu))
		recording_count_loss(cpu->recording, "preemptors_unread", 1,
				     "the kernel's totals of preemptors could not be read");
}

static void clear(void *state)
{
	struct cpu_source *cpu = state;

	g_clear_pointer(&cpu->sums, kernel_sums_free);
	g_clear_pointer(&cpu->quotas, quotas_free);
	g_clear_pointer(&cpu->cgroups, cgroups_free);
	g_clear_pointer(&cpu->blamed, g_hash_table_destroy);
}

const struct source cpu_source = {
	.state_size = sizeof(struct cpu_source),
	.plan = plan,
	.start = start,
	.ready = place_processes,
	.on_process = on_process,
	.tick = tick,
	.clear = clear,
};
