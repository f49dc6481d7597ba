/* The kernel side's totals of why threads stayed in the run queue. */
#pragma once

#include "thread_events.h"

/* A sum's key is a thread's serial number, and the preemptor's tgid or this. */
#define THROTTLED 0xffffffff

struct preemptor {
	__u32 tgid; /* as the kernel has it; 0 for nobody */
	__u32 pid;  /* 0 outside unspool's PID namespace */
	struct cgroup_ids cgroups;
	char name[THREAD_NAME_BYTES];
};

struct queue_sum {
	__u64 measured_ns;
	__u64 sampled_ns;
	__u64 updated_ns;
	struct preemptor by; /* as last seen; if THROTTLED, only the thread's own pid and cgroups */
};
