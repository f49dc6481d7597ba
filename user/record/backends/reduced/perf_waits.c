#include "record/backends/reduced/perf_waits.h"

#include <limits.h>
#include <string.h>

#include "record/backends/reduced/stack_copies.h"
#include "record/core/syscall_table.h"
#include "record/threads/waits.h"
#include "short_waits.h"

/* The file `syscall` has the number, six arguments, sp and pc; outside a call, -1, sp and pc. */
#define WORDS_IN_CALL 9
#define WORDS_OUTSIDE 3

void perf_wait_begin(struct thread_tracker *tracker, uint64_t time_ns)
{
	tracker_enter(tracker, PHASE_WAITING, time_ns);
	tracker->totals.reason =
		(struct wait_reason){ .syscall = NO_SYSCALL, .call_class = CLASS_SYSCALL };
	tracker->totals.stack_key = 0;
	tracker->wait_segment = 0;
}

static void take_call(struct wait_reason *reason, char *const *words)
{
	int number = (int)g_ascii_strtoll(words[0], NULL, 10);
	struct syscall_traits traits = syscall_traits(number);

	reason->syscall = (__s16)CLAMP(number, NO_SYSCALL, COMPAT_SYSCALL - 1);
	reason->kind = traits.kind;
	reason->call_class = traits.call_class;
	if (traits.kind == WAIT_FUTEX)
		reason->address = g_ascii_strtoull(words[1], NULL, 16);
}

void perf_wait_examine(struct recording *recording, struct thread_tracker *tracker, uint64_t now,
		       uint64_t min_age_ns)
{
	struct thread_event *totals = &tracker->totals;
	struct task_id task = { (pid_t)totals->identity.pid, (pid_t)totals->identity.tid };
	g_autofree char *before = NULL;
	g_autofree char *call = NULL;
	g_autofree char *after = NULL;
	g_auto(GStrv) words = NULL;
	int64_t stack_id;
	guint count;

	if (totals->phase != PHASE_WAITING || now < totals->since_ns + min_age_ns ||
	    tracker->wait_segment == session_segment(recording->writer))
		return;
	tracker->wait_segment = session_segment(recording->writer);
	totals->reports_wait = true;
	totals->stack_key = 0;
	before = task_read_file(task, "schedstat");
	/* Through the keeper, as root's collector has given up the right to read this of root's
	 * apps. */
	call = procfs_read_fd(keeper_open_proc(recording->keeper, task.tid, "syscall"), PATH_MAX,
			      NULL);
	words = g_strsplit(call ? g_strchomp(call) : "", " ", -1);
	count = g_strv_length(words);
	if (count != WORDS_IN_CALL && count != WORDS_OUTSIDE)
		return;
	stack_id =
		stack_of_blocked(recording, task.pid, g_ascii_strtoull(words[count - 2], NULL, 16),
				 g_ascii_strtoull(words[count - 1], NULL, 16));
	/* If it has run meanwhile, what was read is not of this wait. */
	after = task_read_file(task, "schedstat");
	if (g_strcmp0(before, after) != 0)
		return;
	totals->stack_key = (__u64)stack_id;
	if (count == WORDS_IN_CALL)
		take_call(&totals->reason, words);
}

void perf_off_cpu_end(struct recording *recording, struct thread_tracker *tracker, uint32_t cpu,
		      uint64_t time_ns)
{
	const struct thread_event *totals = &tracker->totals;
	struct thread *thread = thread_by_id(&recording->threads, totals->header.thread);
	bool has_waited = totals->phase == PHASE_WAITING;
	uint64_t length_ns = MAX(time_ns, totals->since_ns) - totals->since_ns;
	bool is_listed =
		(int64_t)length_ns >=
		recording->config
			->threshold_ns[has_waited ? totals->reason.call_class : CLASS_SYSCALL];
	struct off_cpu_event event = {
		.start_ns = totals->since_ns,
		.woken_ns = totals->since_ns + (has_waited ? length_ns : 0),
		.end_ns = totals->since_ns + length_ns,
		.cpu = cpu,
		.flags = (has_waited ? OFF_CPU_WAITED : 0) | (is_listed ? OFF_CPU_LISTED : 0),
		.reason = totals->reason,
	};

	if (!thread || thread->end_ns)
		return;
	if (has_waited && tracker->wait_segment == session_segment(recording->writer))
		event.stack_key = totals->stack_key;
	if (has_waited)
		waits_add(thread, &totals->reason, length_ns, !is_listed);
	if (is_listed || recording->config->trace_sched ||
	    (recording->config->records_short_waits &&
	     short_wait_allowed(&recording->short_wait_budget_ns, SHORT_WAIT_GAP_NS, time_ns)))
		on_off_cpu_event(recording, thread, &event);
}
