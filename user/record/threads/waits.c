#include "record/threads/waits.h"

#include <string.h>

#include "base/each.h"
#include "record/core/source.h"
#include "record/core/syscall_table.h"
#include "record/threads/objects.h"
#include "record/threads/owners.h"
#include "record/threads/records.h"

static const char *kind_name(const struct thread *thread, unsigned int kind, uint64_t address)
{
	static const char *const names[WAIT_KINDS] = {
		[WAIT_OTHER] = "other",
		[WAIT_SLEEP] = "sleep",
		[WAIT_LOCK] = "lock",
		[WAIT_FUTEX] = "futex",
		[WAIT_SEMAPHORE] = "semaphore",
		[WAIT_POLL] = "poll",
		[WAIT_IO] = "io",
		[WAIT_CHILD] = "child",
		[WAIT_PAGE_FAULT] = "page_fault",
		[WAIT_STOPPED] = "stopped",
	};

	if (kind == WAIT_FUTEX && joined_thread(thread, address))
		return "join";
	return names[kind < WAIT_KINDS ? kind : WAIT_OTHER];
}

static void describe_word(struct recording *recording, const struct thread *thread,
			  uint64_t address, uint64_t shared_key)
{
	struct process *process = thread->process;
	void *segment = GUINT_TO_POINTER(session_segment(recording->writer));
	const struct shared_word_record record = { process->id, (int64_t)address,
						   (int64_t)shared_key };

	if (address)
		stacks_name_variable(recording->stacks, process->pid, address);
	if (!shared_key ||
	    g_hash_table_lookup(process->shared_words, GSIZE_TO_POINTER(address)) == segment)
		return;
	g_hash_table_insert(process->shared_words, GSIZE_TO_POINTER(address), segment);
	session_write(recording->writer, &shared_word_record_type, &record);
}

static bool is_traced_call(const struct recording *recording, int syscall)
{
	return syscall != NO_SYSCALL &&
	       recording->config->call_classes & (1U << syscall_traits(syscall).call_class);
}

/* Without the syscall hooks, the wait is listed as the call too. */
static bool stands_for_call(const struct recording *recording, int syscall)
{
	return is_traced_call(recording, syscall) && !config_hooks_syscalls(recording->config);
}

static int64_t threshold_of(const struct recording *recording, const struct wait_reason *reason)
{
	return recording->config->threshold_ns[reason->call_class % CALL_CLASSES];
}

static void describe_waker(struct recording *recording, const struct waker *waker,
			   struct off_cpu_record *record, char name[THREAD_NAME_BYTES])
{
	bool is_thread = waker->kind == WAKER_THREAD;

	if (waker->kind == WAKER_UNKNOWN)
		return;
	record->waker_kind = is_thread ? "thread" : "interrupt";
	record->waker_stack_id = recording_stack(recording, waker->stack_key);
	/* Without a stack, nothing can show that the interrupted thread was the waker after all. */
	if (!is_thread && !record->waker_stack_id)
		return;
	record->waker_id = waker->thread;
	record->waker_pid = waker->pid;
	record->waker_tid = waker->tid;
	if (!waker->thread && waker->tid) {
		memcpy(name, waker->name, THREAD_NAME_BYTES - 1);
		record->waker_name = name;
	}
}

void on_off_cpu_event(struct recording *recording, struct thread *thread,
		      const struct off_cpu_event *event)
{
	const struct wait_reason *reason = &event->reason;
	char waker_name[THREAD_NAME_BYTES] = { 0 };
	struct off_cpu_record record = {
		.thread_id = thread->id,
		.start_ns = recording_time(recording, event->start_ns),
		.woken_ns = recording_time(recording, event->woken_ns),
		.end_ns = recording_time(recording, event->end_ns),
		.cpu = event->cpu,
		.kind = "runnable",
		.listed = !!(event->flags & OFF_CPU_LISTED),
		.wait_weight_ns = (int64_t)event->wait_weight_ns,
		.queue_weight_ns = (int64_t)event->queue_weight_ns,
	};

	if (!thread_was_recorded_at(thread, event->end_ns) ||
	    (!record.listed && !sources_capture(recording, event->start_ns, event->end_ns)))
		return;
	if (event->start_ns < thread->off_cpu_until_ns)
		recording_count_loss(
			recording, "order_of_waits", 1,
			"these waits began before their thread's previous one had ended, so listed waits overlap");
	thread->off_cpu_until_ns = event->end_ns;
	record.stack_id = recording_stack(recording, event->stack_key);
	if (event->flags & OFF_CPU_WAITED) {
		record.kind = kind_name(thread, reason->kind, reason->address);
		record.syscall = syscall_name(reason->syscall);
		record.address = (int64_t)reason->address;
		record.object =
			event->flags & OFF_CPU_HAS_OBJECT ? thread_object(recording, thread) : NULL;
		record.as_syscall = record.listed && stands_for_call(recording, reason->syscall);
		record.timed = reason->has_timeout;
		record.owner_id =
			awaited_thread(&recording->threads, thread, reason, record.listed);
		thread->polled_id = reason->has_timeout ? (uint32_t)record.owner_id : 0;
		thread->polled_ns = event->end_ns;
		describe_waker(recording, &event->waker, &record, waker_name);
		describe_word(recording, thread, reason->address, event->shared_key);
	}
	session_write(recording->writer, &off_cpu_record_type, &record);
}

static guint hash_reason(gconstpointer data)
{
	const struct wait_slot *slot = data;

	return (guint)(slot->address >> 2) * 31 + (guint)slot->syscall * 11 + slot->kind;
}

static gboolean is_same_reason(gconstpointer a, gconstpointer b)
{
	const struct wait_slot *first = a;
	const struct wait_slot *second = b;

	return first->address == second->address && first->syscall == second->syscall &&
	       first->kind == second->kind;
}

/* Adds the difference between `now` and `before` to the waits not yet written. */
static void take_gain(struct ledger *ledger, const struct wait_slot *now,
		      const struct wait_sum *before)
{
	struct wait_slot *unwritten;

	if (now->sum.count <= before->count)
		return;
	if (!ledger->unwritten_waits)
		ledger->unwritten_waits =
			g_hash_table_new_full(hash_reason, is_same_reason, g_free, NULL);
	unwritten = g_hash_table_lookup(ledger->unwritten_waits, now);
	if (!unwritten) {
		unwritten = g_memdup2(now, sizeof(*now));
		unwritten->sum = (struct wait_sum){ 0 };
		g_hash_table_add(ledger->unwritten_waits, unwritten);
	}
	unwritten->sum.count += now->sum.count - before->count;
	unwritten->sum.total_ns += now->sum.total_ns - before->total_ns;
	unwritten->sum.short_ns += now->sum.short_ns - before->short_ns;
	unwritten->sum.max_ns = MAX(unwritten->sum.max_ns, now->sum.max_ns);
}

void waits_add(struct thread *thread, const struct wait_reason *reason, uint64_t wait_ns,
	       bool is_short)
{
	struct wait_slot slot = { .address = reason->address,
				  .syscall = reason->syscall,
				  .kind = reason->kind,
				  .sum = { 1, wait_ns, is_short ? wait_ns : 0, wait_ns } };

	take_gain(&thread->ledger, &slot, &(struct wait_sum){ 0 });
}

/* The ledger's copy of a slot has the last generation that was finished. */
static void take_slot(struct ledger *ledger, unsigned int index, const struct wait_slot *now,
		      bool is_finished)
{
	struct wait_slot *known = &ledger->slots[index % WAIT_SLOTS];

	/*
	 * A snapshot and an eviction can arrive in either order. Skip a slot of another generation.
	 */
	if (now->generation != known->generation + 1 && !is_finished)
		return;
	take_gain(ledger, now, &known->sum);
	known->sum = is_finished ? (struct wait_sum){ 0 } : now->sum;
	if (is_finished)
		known->generation = now->generation;
}

void on_wait_slot_event(struct thread *thread, const struct wait_slot_event *event)
{
	if (!thread->end_ns)
		take_slot(&thread->ledger, event->header.subtype, &event->slot, true);
}

void waits_take_totals(struct thread *thread, const struct thread_event *event)
{
	struct ledger *ledger = &thread->ledger;

	for (unsigned int i = 0; i < WAIT_SLOTS; i++)
		take_slot(ledger, i, &event->slots[i], event->header.subtype == THREAD_ENDED);
	for (unsigned int kind = 0; kind < WAIT_KINDS; kind++) {
		struct wait_slot spilled = { .syscall = NO_SYSCALL,
					     .kind = (__u16)kind,
					     .sum = event->spilled[kind] };

		take_gain(ledger, &spilled, &ledger->spilled[kind]);
		ledger->spilled[kind] = spilled.sum;
	}
}

void waits_write_totals(struct recording *recording, struct thread *thread, int64_t interval_ns)
{
	g_autoptr(GHashTable) waits = g_steal_pointer(&thread->ledger.unwritten_waits);

	if (!waits)
		return;
	FOR_EACH_VALUE (const struct wait_slot, slot, waits) {
		struct wait_total_record record = {
			.thread_id = thread->id,
			.time_ns = interval_ns,
			.kind = kind_name(thread, slot->kind, slot->address),
			.syscall = syscall_name(slot->syscall),
			.address = (int64_t)slot->address,
			.as_syscall = stands_for_call(recording, slot->syscall),
			.count = (int64_t)slot->sum.count,
			.total_ns = (int64_t)slot->sum.total_ns,
			.max_ns = (int64_t)MIN(slot->sum.max_ns, slot->sum.total_ns),
			.short_ns = (int64_t)slot->sum.short_ns,
		};

		session_write(recording->writer, &wait_total_record_type, &record);
		describe_word(recording, thread, slot->address, 0);
	}
}

static void write_open_wait(struct recording *recording, struct thread *thread,
			    const struct thread_event *event)
{
	const struct wait_reason *reason = &event->reason;
	struct open_wait_record record = {
		.thread_id = thread->id,
		.start_ns = recording_time(recording, event->since_ns),
		.kind = kind_name(thread, reason->kind, reason->address),
		.syscall = syscall_name(reason->syscall),
		.address = (int64_t)reason->address,
		.object = event->has_object ? thread_object(recording, thread) : NULL,
		.stack_id = recording_stack(recording, event->stack_key),
		.threshold_ns = threshold_of(recording, reason),
		.as_syscall = is_traced_call(recording, reason->syscall),
		.owner_id = awaited_thread(&recording->threads, thread, reason, true),
		.timed = reason->has_timeout,
	};

	session_write(recording->writer, &open_wait_record_type, &record);
	describe_word(recording, thread, reason->address, event->shared_key);
	thread->open_wait_ns = event->since_ns;
	thread->awaited_id = (uint32_t)record.owner_id;
}

/* The kernel sends a wait when its thread next runs, and the recording ends before that. */
static void close_woken_wait(struct recording *recording, struct thread *thread,
			     const struct thread_event *event)
{
	const struct wait_reason *reason = &event->reason;
	uint64_t woken_ns = MIN(event->woken_ns, event->header.time_ns);
	uint64_t wait_ns = woken_ns - event->since_ns;
	bool is_short = (int64_t)wait_ns < threshold_of(recording, reason);
	struct off_cpu_event ended = {
		.start_ns = event->since_ns,
		.woken_ns = woken_ns,
		.end_ns = event->header.time_ns,
		.stack_key = event->stack_key,
		.shared_key = event->shared_key,
		.flags = OFF_CPU_WAITED | (is_short ? 0 : OFF_CPU_LISTED) |
			 (event->has_object ? OFF_CPU_HAS_OBJECT : 0),
		.reason = *reason,
	};

	waits_add(thread, reason, wait_ns, is_short);
	on_off_cpu_event(recording, thread, &ended);
}

void waits_on_snapshot(struct recording *recording, struct thread *thread,
		       const struct thread_event *event, bool is_last)
{
	if (event->phase != PHASE_WAITING || is_woken(event) ||
	    event->since_ns != thread->open_wait_ns) {
		thread->open_wait_ns = 0;
		thread->awaited_id = 0;
	}
	if (event->phase != PHASE_WAITING)
		return;
	if (is_woken(event)) {
		if (is_last)
			close_woken_wait(recording, thread, event);
	} else if (event->reports_wait || (is_last && !thread->open_wait_ns)) {
		write_open_wait(recording, thread, event);
	}
}
