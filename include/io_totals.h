/* The kernel side's totals of calls on each file and socket. */
#pragma once

#include "thread_events.h"

/* A sum grows only within one epoch, of about a second. After that it is safe to delete. */
#define IO_EPOCH_BITS 30

struct io_sum {
	__u64 count;
	__u64 errors;
	__u64 results; /* the sum of those above 0 */
	__u64 total_ns;
	__u64 wait_ns;
	__u64 epoch;
	__s32 syscall;
	__u32 is_deleted;
	struct object_event object;
};
