/* What the programs on uprobes share with the collector. */
#pragma once

#include "event.h"

/* The subtypes of EVENT_PROBE. */
enum probe_subtype {
	PROBE_LOADER_HELD = 1,
	PROBE_OPENMP,
	PROBE_OMPT, /* made by the collector from the tool's records */
	PROBE_KUPL_PLACE,
	PROBE_KUPL_NAME,
	PROBE_KUPL_SPAN,
	PROBE_KUPL_SPINNING,
	PROBE_DEBUGGER, /* a thread has stopped for a tracer, for the first time */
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

#define HOLD_LIMIT_NS 1000000000ULL
#define HOLD_SLOTS 1024
/* The keeper's thread that holds others where uprobes cannot sleep. Eight characters. */
#define HOLDER_NAME "bpf-hold"

struct hold_request {
	__u64 since_ns;
	__u32 tid;
	__u32 slot; /* of answered_ns */
};

/* A thread that is held in a probe goes on once the collector has handled its event. */
struct hold_gate {
	__u64 released_ns;
	__u64 abandoned_ns; /* when a thread last gave up; none waits until the next release */
	__u64 unheld;	    /* how many went on without a release */
	__u64 answered_ns[HOLD_SLOTS]; /* by CPU: the last request that the holder has acted on */
};

/* Where in an OpenMP runtime a probe is: its cookie, and its event's `step`. */
enum openmp_step {
	OPENMP_GCC_OPEN = 1,
	OPENMP_GCC_START, /* the old form, which returns at once */
	OPENMP_LLVM_OPEN,
	OPENMP_CLOSE,
	OPENMP_GCC_ENTER,
	OPENMP_LLVM_ENTER,
	OPENMP_ARRIVE,
	/* These can be far more frequent than regions, so they have a budget of their own. */
	OPENMP_BARRIER,
	OPENMP_TASK,
};

enum openmp_event_kind {
	OPENMP_PASSED,
	OPENMP_NEEDS_PROBES, /* on its function and its return address; the thread is held */
	OPENMP_TOO_OFTEN,
};

struct openmp_event {
	struct event_header header;
	__u32 step, kind;
	__u64 function, data;
	__u64 return_address;
	__u64 stack_pointer; /* as the call began */
	__u64 stack_key;
};

/* Code that the collector has been asked to probe. */
struct known_code {
	__u64 image;
	__u64 function, return_address;
};
