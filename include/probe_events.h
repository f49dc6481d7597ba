/* What the programs on uprobes share with the collector. */
#pragma once

#include "event.h"

/* The subtypes of EVENT_PROBE. */
enum probe_subtype {
	PROBE_LOADER_HELD = 1,
	PROBE_REGION_OPENED,
	PROBE_REGION_CLOSED,
	PROBE_MEMBER_ENTERED,
	PROBE_MEMBER_ARRIVED,
	PROBE_KUPL_FUNCTION,
	PROBE_KUPL_NAME,
	PROBE_KUPL_SPAN,
};

/* A cookie of the programs for --probe is a function's number and these. */
#define CALL_IS_UNTIMED (1ULL << 32)
#define CALL_IS_EMPTY (1ULL << 33) /* its first instruction returns */
#define CALL_LOOPS_TO_ENTRY (1ULL << 34)

struct call_key {
	__u32 thread;
	__u32 function;
};

struct call_sum {
	__u64 count;
	__u64 timed; /* of those, the calls whose return was seen */
	__u64 total_ns, min_ns, max_ns;
};

/* A thread that is held in a probe goes on once the collector has come as far as its event. */
struct hold_gate {
	__u64 released_ns;
	__u64 abandoned_ns; /* when a thread last gave up; none waits until the next release */
	__u64 unheld;	    /* how many went on without a release */
};
