/* What every record that the kernel side sends begins with. */
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

enum event_type {
	EVENT_THREAD = 1, /* a thread's totals: at its birth, at a snapshot, at its end */
	EVENT_EXEC,
	EVENT_OFF_CPU,
	EVENT_WAIT_SLOT,
	EVENT_SAMPLE,
	EVENT_SYSCALL,
	EVENT_OBJECT,
	EVENT_STACK,
	EVENT_PROBE,
	EVENT_MARK,
	/* Made by the collector from perf's records, and sorted in among the others. */
	EVENT_PERF_RECORD,
};

struct event_header {
	__u64 time_ns; /* when it was sent, on the kernel's monotonic clock */
	__u32 thread;  /* the serial number of a traced thread */
	__u16 type;
	__u16 subtype; /* for the source's own use */
};

/* What the kernel side could not record. */
enum loss_kind {
	LOSS_OFF_CPU,
	LOSS_SAMPLE,
	LOSS_SYSCALL,
	LOSS_SYSCALL_TOTAL,
	LOSS_IO_TOTAL,
	LOSS_PREEMPTOR,
	LOSS_WAIT_DETAIL,
	LOSS_THREAD,
	LOSS_THREAD_END,
	LOSS_PROBED_THREAD,
	LOSS_EXEC,
	LOSS_RESYNC,
	LOSS_STACK,
	LOSS_STACK_COPY,
	LOSS_WAKER_STACK,
	LOSS_PROBE,
	LOSS_KUPL_NAME,
	LOSS_MARK,
	LOSS_FORBIDDEN,
	LOSS_THREAD_TABLE,
	LOSS_MARK_ITEMS,
	LOSS_KINDS,
};
