/* Where even perf events are denied: each thread's times, by polling its schedstat. */
#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/each.h"
#include "record/backends/reduced/trackers.h"
#include "record/threads/lifecycle.h"

#define SHORTEST_POLL_NS (10 * NS_PER_MS)
/* With many threads it polls less often, so as to take at most this share of a CPU. */
#define POLL_COST_DIVISOR 50

struct proc_state {
	struct process_family *family;
	struct thread_trackers trackers;
	unsigned int listing;
	uint64_t polled_ns;
	uint64_t next_poll_ns;
};

struct scheduler_account {
	uint64_t ns[2]; /* by PHASE_RUNNING and PHASE_RUNNABLE */
	uint64_t switches;
};

static bool read_account(struct task_id task, struct scheduler_account *account)
{
	g_autofree char *text = task_read_file(task, "schedstat");
	char *rest = text;

	if (!text)
		return false;
	account->ns[PHASE_RUNNING] = g_ascii_strtoull(rest, &rest, 10);
	account->ns[PHASE_RUNNABLE] = g_ascii_strtoull(rest, &rest, 10);
	account->switches = g_ascii_strtoull(rest, NULL, 10);
	return true;
}

/* schedstat advances in steps, so a gain larger than the time gone by is left for the next poll. */
static void take_account(struct thread_tracker *tracker, const struct scheduler_account *account,
			 uint64_t now)
{
	struct thread_event *totals = &tracker->totals;
	uint64_t left_ns = now - totals->since_ns;

	for (int phase = PHASE_RUNNING; phase <= PHASE_RUNNABLE; phase++) {
		uint64_t gained_ns =
			MIN(account->ns[phase] - tracker->scheduler_ns[phase], left_ns);

		tracker->scheduler_ns[phase] += gained_ns;
		totals->phase_ns[phase] += gained_ns;
		left_ns -= gained_ns;
	}
	totals->phase_ns[PHASE_WAITING] += left_ns;
	totals->switches = account->switches - tracker->scheduler_switches;
	totals->since_ns = now;
}

static struct thread_tracker *begin(struct recording *recording, struct proc_state *state,
				    struct task_id task, const struct scheduler_account *account,
				    const struct task_stat *status)
{
	bool was_there_first = state->listing == 1;
	struct thread_identity identity = { .start_ns = recording_now(recording) };
	struct thread_tracker *tracker;

	if (!task_read_identity(task, &identity))
		return NULL;
	if (was_there_first) {
		identity.earlier_minor_faults = status->minor_faults;
		identity.earlier_major_faults = status->major_faults;
	} else {
		/*
		 * It was born since the last poll. Date it early enough for the time that it has
		 * used.
		 */
		identity.start_ns -= account->ns[PHASE_RUNNING] + account->ns[PHASE_RUNNABLE];
		identity.start_ns =
			MAX(MIN(identity.start_ns, state->polled_ns), recording->start_ns);
	}
	tracker = tracker_begin(recording, &state->trackers, &identity, PHASE_RUNNING);
	if (was_there_first) {
		memcpy(tracker->scheduler_ns, account->ns, sizeof(account->ns));
		tracker->scheduler_switches = account->switches;
	}
	return tracker;
}

static void look_at(struct recording *recording, struct proc_state *state, struct task_id task)
{
	struct thread_tracker *tracker = tracker_by_tid(&state->trackers, (uint32_t)task.tid);
	struct scheduler_account account;
	struct thread_tracker *leader;
	struct task_stat status;

	if (!read_account(task, &account) || !procfs_stat(task.pid, task.tid, &status))
		return;
	if (!tracker)
		tracker = begin(recording, state, task, &account, &status);
	/* If the times have shrunk, the tid has been reused. */
	if (!tracker || account.ns[PHASE_RUNNING] < tracker->scheduler_ns[PHASE_RUNNING] ||
	    account.ns[PHASE_RUNNABLE] < tracker->scheduler_ns[PHASE_RUNNABLE])
		return;
	take_account(tracker, &account, recording_now(recording));
	tracker_note_cpu(tracker, status.cpu);
	tracker->totals.minor_faults = status.minor_faults;
	tracker->totals.major_faults = status.major_faults;
	g_strlcpy(tracker->totals.identity.name, status.name, THREAD_NAME_BYTES);
	leader = tracker_by_tid(&state->trackers, (uint32_t)task.pid);
	if (leader)
		memcpy(tracker->totals.identity.process_name, leader->totals.identity.name,
		       THREAD_NAME_BYTES);
	if (status.state != 'Z')
		tracker->seen_in = state->listing;
}

static void end(struct recording *recording, struct proc_state *state,
		struct thread_tracker *tracker)
{
	tracker_end(recording, &state->trackers, tracker, tracker->totals.since_ns);
	recording_count_loss(recording, "polled_threads", 1,
			     "these threads lack their time since the last poll of /proc, and "
			     "any that lived between two polls are missing; see `unspool doctor`");
}

static void end_missing_threads(struct recording *recording, struct proc_state *state)
{
	g_autoptr(GList) trackers = g_hash_table_get_values(state->trackers.by_tid);

	for (const GList *entry = trackers; entry; entry = entry->next) {
		struct thread_tracker *tracker = entry->data;

		if (tracker->seen_in != state->listing)
			end(recording, state, tracker);
	}
}

static void poll_threads(struct recording *recording, struct proc_state *state)
{
	int64_t cpu_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	uint64_t began_ns = recording_now(recording);
	g_autoptr(GArray) threads = family_threads(state->family);
	int64_t cost_ns;

	state->listing++;
	for (guint i = 0; i < threads->len; i++)
		look_at(recording, state, g_array_index(threads, struct task_id, i));
	end_missing_threads(recording, state);
	cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_before_ns;
	state->polled_ns = began_ns;
	state->next_poll_ns =
		began_ns + (uint64_t)MAX(SHORTEST_POLL_NS, cost_ns * POLL_COST_DIVISOR);
}

static void discover(struct recording *recording, pid_t pid, pid_t tid)
{
	struct proc_state *state = recording->backend_state;
	const struct process *process = process_by_pid(&recording->threads, pid);
	struct thread_identity identity = { .pid = (__u32)pid,
					    .tid = (__u32)tid,
					    .inner_tid = (__u32)tid,
					    .start_ns = recording->closing_ns ?: state->polled_ns,
					    .process_start = state->polled_ns };

	if (!recording->closing_ns)
		look_at(recording, state, (struct task_id){ pid, tid });
	if (tracker_by_tid(&state->trackers, (uint32_t)tid))
		return;
	/* It has ended unseen, so it gets a row with no time, and is counted as a loss. */
	if (process && process->start_key) {
		identity.process_start = process->start_key;
		memcpy(identity.process_name, process->name, THREAD_NAME_BYTES);
	}
	end(recording, state, tracker_begin(recording, &state->trackers, &identity, PHASE_RUNNING));
}

static int start(struct recording *recording, struct error *err)
{
	struct proc_state *state = g_new0(struct proc_state, 1);

	recording->backend_state = state;
	state->family = family_new(recording->plan->pids, recording->plan->pid_count);
	trackers_init(&state->trackers);
	if (!g_file_test("/proc/self/schedstat", G_FILE_TEST_EXISTS))
		return fail(err, -ENOENT,
			    "neither BPF, perf events nor /proc/PID/schedstat can be used; see "
			    "`unspool doctor`");
	if (recording->plan->settings.target_kind == TARGET_LAUNCH)
		threads_expect_launch(recording, recording->app_pid);
	poll_threads(recording, state);
	state->next_poll_ns = state->polled_ns + SHORTEST_POLL_NS;
	return 0;
}

static uint64_t gather(struct recording *recording)
{
	struct proc_state *state = recording->backend_state;

	if (recording_now(recording) >= state->next_poll_ns)
		poll_threads(recording, state);
	return recording_now(recording);
}

static void snapshot(struct recording *recording)
{
	struct proc_state *state = recording->backend_state;

	poll_threads(recording, state);
	FOR_EACH_VALUE (struct thread_tracker, tracker, state->trackers.by_tid)
		tracker_report(recording, tracker, tracker->totals.since_ns);
}

static void free_state(void *data)
{
	struct proc_state *state = data;

	family_free(state->family);
	trackers_clear(&state->trackers);
	g_free(state);
}

const struct backend proc_backend = {
	.name = "proc",
	.poll_ns = SHORTEST_POLL_NS,
	.counts_faults = true,
	.start = start,
	.gather = gather,
	.discover = discover,
	.snapshot = snapshot,
	.free = free_state,
};
