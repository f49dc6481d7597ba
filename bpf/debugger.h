/* Tells the collector of a debugger, so that it can take its uprobes out of the way. */
#pragma once

#include "probe_events.h"
#include "thread.h"

static __always_inline bool is_traced_by_holder(struct task_struct *task)
{
	static const union {
		char text[sizeof(HOLDER_NAME)];
		__u64 word;
	} holder = { HOLDER_NAME };

	return kernel_word((__u64)&BPF_CORE_READ(task, parent)->comm) == holder.word;
}

/* As a thread blocks. A later stop is no news: by then the debugger may have read the code. */
static __always_inline void notice_debugger(struct thread *thread, struct task_struct *task,
					    unsigned int state)
{
	struct event_header event = { .type = EVENT_PROBE, .subtype = PROBE_DEBUGGER };

	if (!settings.has_uprobes || !(state & TASK_TRACED) || thread->has_met_debugger)
		return;
	if (FALLBACKS && is_traced_by_holder(task)) {
		thread->is_held = true;
		return;
	}
	thread->has_met_debugger = true;
	event.thread = thread_serial(thread);
	send_event(&event, sizeof(event), SEND_NOW);
}

/* As a thread resumes. The probes leave a hold out of the call that it delayed. */
static __always_inline void notice_release(struct thread *thread, struct task_struct *task,
					   __u64 now)
{
	struct probed_thread *probed;

	if (!FALLBACKS || !settings.has_uprobes || !thread->is_held)
		return;
	thread->is_held = false;
	probed = bpf_map_lookup_elem(&probed_threads, &task);
	if (probed)
		probed->released_ns = now;
}
