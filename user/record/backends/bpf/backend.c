/* The collector's side of the BPF programs. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/backends/bpf/losses.h"
#include "record/backends/bpf/owner_reads.h"
#include "record/backends/bpf/ring.h"
#include "record/backends/tasks/perf_ring.h"
#include "record/backends/tasks/task_events.h"
#include "record/threads/dispatch.h"
#include "record/threads/ledger.h"
#include "record/threads/lifecycle.h"
#include "record/threads/syscalls.h"

#define MAPPING_RING_BYTES ((size_t)256 * 1024)
/*
 * A snapshot reports a wait in progress once it is this old. Younger ones are listed at their end.
 */
#define OPEN_WAIT_NS (400 * NS_PER_MS)
#define NO_OPEN_WAITS INT64_MAX
/* Few enough that the kernel's buffer takes them whole, and that their stacks fit the ring. */
#define THREADS_PER_READ 16
#define OFFLINE_SLACK_NS (20 * NS_PER_MS)

struct bpf_state {
	struct bpf_ring rings[MAX_RINGS];
	GArray *mapping_rings;		 /* of struct perf_ring, one for each CPU */
	GArray *enabled_at;		 /* of int64_t: enabled_at() of each ring, at the start */
	struct task_events *task_events; /* under a grant, in place of those rings */
	int iterator_links[TASK_ITERATORS];
	struct kernel_sums *syscall_totals;
	uint64_t losses[LOSS_KINDS];
	bool has_unwatched_cpu;
	struct thread_event batch[THREADS_PER_READ];
};

static int map_rings(struct recording *recording, struct bpf_state *state, struct error *err)
{
	const struct settings *settings = &recording->plan->settings;

	for (unsigned int i = 0; i <= settings->ring_mask; i++) {
		g_autofree char *name = g_strdup_printf("ring_%u", i);
		int fd = keeper_map(recording->keeper, name);
		int rc = fd < 0 ? fd : bpf_ring_map(&state->rings[i], fd, settings->ring_bytes);

		if (rc)
			return fail(err, rc, "cannot map the event buffer: %s; lower --buffer-size",
				    strerror(-rc));
		recording_watch(recording, fd);
	}
	return 0;
}

/*
 * The time now, less how long the event has been enabled. It grows only while the CPU is offline.
 */
static int64_t enabled_at(const struct recording *recording, const struct perf_ring *ring)
{
	struct {
		uint64_t count, enabled_ns;
	} reading = { 0 };
	uint64_t before;

	/* Repeat a slow reading: being preempted in it would look like a pause. */
	do {
		before = recording_now(recording);
		if (read(ring->fd, &reading, sizeof(reading)) != sizeof(reading))
			break;
	} while (recording_now(recording) - before > OFFLINE_SLACK_NS / 2);
	return (int64_t)(before - reading.enabled_ns);
}

static int map_mapping_rings(struct recording *recording, struct bpf_state *state,
			     struct error *err)
{
	for (int cpu = 0;; cpu++) {
		int fd = keeper_timer(recording->keeper, cpu);
		struct perf_ring ring;
		int64_t began_ns;
		int rc;

		if (fd == -ERANGE)
			return 0;
		if (fd == -ENODEV)
			continue;
		rc = fd < 0 ? fd : perf_ring_map(&ring, fd, cpu, MAPPING_RING_BYTES);
		if (rc)
			return fail(err, rc, "cannot map perf's buffer: %s; raise `ulimit -l`",
				    strerror(-rc));
		began_ns = enabled_at(recording, &ring);
		g_array_append_val(state->mapping_rings, ring);
		g_array_append_val(state->enabled_at, began_ns);
		recording_watch(recording, fd);
	}
}

static uint64_t gather(struct recording *recording)
{
	struct bpf_state *state = recording->backend_state;
	uint64_t complete_ns = recording_now(recording);

	for (unsigned int i = 0; i <= recording->plan->settings.ring_mask; i++)
		complete_ns = bpf_ring_drain(&state->rings[i], recording->queue, complete_ns);
	for (guint i = 0; i < state->mapping_rings->len; i++)
		perf_ring_drain(&g_array_index(state->mapping_rings, struct perf_ring, i),
				recording->queue);
	if (state->task_events)
		task_events_drain(state->task_events, recording->queue);
	return complete_ns;
}

static void queue_batch(struct recording *recording, size_t count)
{
	struct bpf_state *state = recording->backend_state;

	read_owners(recording, state->batch, count);
	for (size_t i = 0; i < count; i++)
		queue_push(recording->queue, &state->batch[i].header, sizeof(state->batch[i]));
}

static void queue_unsent_ends(struct recording *recording)
{
	struct bpf_state *state = recording->backend_state;
	__u32 serials[THREADS_PER_READ];
	struct map_call call = { MAP_TAKE_BATCH, sizeof(serials[0]), sizeof(state->batch[0]), 0,
				 0 };

	for (int rc = 0; rc == 0; queue_batch(recording, call.count)) {
		call.count = THREADS_PER_READ;
		rc = keeper_map_call(recording->keeper, "unsent_ends", &call, serials,
				     state->batch);
	}
}

static int visit_tasks(struct recording *recording, enum task_iterator iterator)
{
	struct bpf_state *state = recording->backend_state;
	struct map_call call = { .operation = MAP_READ_BATCH,
				 .value_size = sizeof(state->batch[0]) };
	int rc;

	do {
		call.count = THREADS_PER_READ;
		rc = keeper_visit_tasks(recording->keeper, iterator, &call, state->batch);
		queue_batch(recording, call.count);
		recording_drain(recording);
	} while (rc == 0);
	return rc == -ENOENT ? 0 : rc;
}

static int iterate_tasks(struct recording *recording, enum task_iterator iterator)
{
	struct bpf_state *state = recording->backend_state;
	ssize_t got;
	int fd;

	if (keeper_lacks(recording->keeper, FEATURE_BTF))
		return visit_tasks(recording, iterator);
	fd = keeper_iteration(recording->keeper, iterator, state->iterator_links[iterator]);
	if (fd < 0)
		return fd;
	do {
		got = read(fd, state->batch, sizeof(state->batch));
		if (got < 0)
			got = -errno;
		queue_batch(recording, (size_t)MAX(got, 0) / sizeof(state->batch[0]));
		recording_drain(recording);
	} while (got > 0 || got == -EAGAIN || got == -EINTR);
	close(fd);
	return (int)got;
}

static int take_snapshot(struct recording *recording, const struct snapshot_request *request)
{
	return keeper_map_update(recording->keeper, "snapshot_request", &(__u32){ 0 }, request)
		       ?: iterate_tasks(recording, ITERATOR_SNAPSHOT);
}

static int start(struct recording *recording, struct error *err)
{
	struct bpf_state *state = g_new0(struct bpf_state, 1);
	const struct snapshot_request first = { .min_wait_ns = NO_OPEN_WAITS };
	bool is_launch = recording->plan->settings.target_kind == TARGET_LAUNCH;
	int rc;

	recording->backend_state = state;
	state->mapping_rings = g_array_new(FALSE, FALSE, sizeof(struct perf_ring));
	state->enabled_at = g_array_new(FALSE, FALSE, sizeof(int64_t));
	for (int iterator = 0; iterator < TASK_ITERATORS; iterator++)
		state->iterator_links[iterator] = keeper_iterator_link(recording->keeper, iterator);
	if (recording->plan->settings.hooked_classes)
		state->syscall_totals = kernel_sums_new(recording->keeper, "syscall_sums",
							sizeof(struct syscall_sum));
	rc = map_rings(recording, state, err);
	if (!rc && recording->plan->kind == KEEPER_GRANTED)
		rc = task_events_open(recording, MAPPING_RING_BYTES, &state->task_events, err);
	else if (!rc)
		rc = map_mapping_rings(recording, state, err);
	if (rc)
		return rc;
	if (is_launch && recording->app_pid)
		threads_expect_launch(recording, recording->app_pid);
	/* This is the slow part, and the recording begins with the first adoption. */
	for (unsigned int i = 0; i < recording->plan->pid_count && !is_launch; i++)
		threads_expect_attach(recording, recording->plan->pids[i]);

	/*
	 * Adopt twice, as threads come and go meanwhile. The snapshot corrects wrongly guessed
	 * states.
	 */
	for (int round = 0; round < 2 && !rc && !is_launch; round++)
		rc = iterate_tasks(recording, ITERATOR_ADOPT);
	if (!rc)
		rc = take_snapshot(recording, &first);
	return rc ? fail(err, rc, "cannot list the threads: %s; see `unspool doctor`",
			 strerror(-rc))
		  : 0;
}

static int follow_rank(struct recording *recording, pid_t pid, int64_t rank, struct error *err)
{
	struct bpf_state *state = recording->backend_state;

	/* The pid may be one that an ended process has had. */
	recording_drain(recording);
	threads_expect_launch(recording, pid);
	process_by_pid(&recording->threads, pid)->rank.number = rank;
	return state->task_events ? task_events_add(recording, state->task_events, pid, err) : 0;
}

static bool has_paused_timer(struct recording *recording, const struct bpf_state *state)
{
	for (guint i = 0; i < state->mapping_rings->len; i++) {
		int64_t then_ns = g_array_index(state->enabled_at, int64_t, i);
		int64_t now_ns = enabled_at(
			recording, &g_array_index(state->mapping_rings, struct perf_ring, i));
		/* perf's clock and ours drift apart a little. */
		int64_t slack_ns = OFFLINE_SLACK_NS +
				   (int64_t)(recording_now(recording) - recording->start_ns) / 500;

		if (now_ns - then_ns > slack_ns)
			return true;
	}
	return false;
}

/* A CPU that comes online has no perf event, and opening one would take privileges. */
static void check_cpus(struct recording *recording, struct bpf_state *state)
{
	uint64_t online[CPU_MASK_WORDS];

	if (state->has_unwatched_cpu) {
		stacks_on_mappings_lost(recording->stacks);
		return;
	}
	read_online_cpus(online);
	if (memcmp(online, recording->online_cpus, sizeof(online)) == 0 &&
	    !(recording->closing_ns && has_paused_timer(recording, state)))
		return;
	state->has_unwatched_cpu = true;
	recording_count_loss(recording, "cpu_hotplug", 1,
			     "a CPU went offline or came online, and is not sampled from then on; "
			     "times are still exact, and a new recording samples it again");
}

static bool fetch_due_ends(struct recording *recording, const void *context G_GNUC_UNUSED)
{
	if (!has_vanished_threads(recording))
		return false;
	queue_unsent_ends(recording);
	return true;
}

static void snapshot(struct recording *recording)
{
	struct bpf_state *state = recording->backend_state;
	__u32 target_kind = recording->plan->settings.target_kind;
	struct snapshot_request request = {
		.min_wait_ns = recording->closing_ns ? 0 : OPEN_WAIT_NS,
		.epoch = session_segment(recording->writer),
	};
	bool adopts = !recording->closing_ns && target_kind != TARGET_LAUNCH &&
		      target_kind != TARGET_PIDS;

	queue_unsent_ends(recording);
	if ((adopts && iterate_tasks(recording, ITERATOR_ADOPT)) ||
	    take_snapshot(recording, &request))
		recording_count_loss(
			recording, "snapshots", 1,
			"the threads' totals could not be read; if that was at the end, "
			"their last half second is missing; raise `ulimit -n`, or free some memory");
	queue_unsent_ends(recording);
	recording_drain(recording);
	/* No snapshot follows the last one, so the ends that are on their way are waited for. */
	if (recording->closing_ns)
		recording_await_ends(recording, fetch_due_ends, NULL);
	end_vanished_threads(recording);
	if (state->syscall_totals)
		syscall_totals_write(state->syscall_totals, recording);
	bpf_count_losses(recording, state->losses);
	check_cpus(recording, state);
}

static void free_state(void *data)
{
	struct bpf_state *state = data;

	for (unsigned int i = 0; i < MAX_RINGS; i++)
		bpf_ring_unmap(&state->rings[i]);
	for (guint i = 0; i < state->mapping_rings->len; i++)
		perf_ring_close(&g_array_index(state->mapping_rings, struct perf_ring, i));
	task_events_close(state->task_events);
	g_array_unref(state->mapping_rings);
	g_array_unref(state->enabled_at);
	for (int iterator = 0; iterator < TASK_ITERATORS; iterator++) {
		if (state->iterator_links[iterator] >= 0)
			close(state->iterator_links[iterator]);
	}
	kernel_sums_free(state->syscall_totals);
	g_free(state);
}

const struct backend bpf_backend = {
	.name = "bpf",
	.uses_bpf = true,
	.counts_faults = true,
	.counts_switch_kinds = true,
	.perf_loss = "mappings",
	.perf_loss_detail = "records of code being mapped were dropped, so stacks of short-lived "
			    "processes may be broken; give the collector more CPU time",
	.start = start,
	.gather = gather,
	.snapshot = snapshot,
	.free = free_state,
	.follow_rank = follow_rank,
};
