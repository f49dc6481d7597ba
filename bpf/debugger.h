/* Tells the collector of a debugger, so that it can take its uprobes out of the way. */
#pragma once

#include "probe_events.h"
#include "thread.h"

/* As a thread blocks. A later stop is no news: by then the debugger may have read the code. */
static __always_inline void notice_debugger(struct thread *thread, unsigned int state)
{
	struct event_header event = { .type = EVENT_PROBE, .subtype = PROBE_DEBUGGER };

	if (!settings.has_uprobes || !(state & TASK_TRACED) || thread->has_met_debugger)
		return;
	thread->has_met_debugger = true;
	event.thread = thread_serial(thread);
	send_event(&event, sizeof(event), SEND_NOW);
}
