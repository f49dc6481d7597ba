/* What the probes on KUPL share with the collector. */
#pragma once

#include "probe_events.h"

/* What is counted and timed. user/analyze/views/kupl.sql has the same numbers, as msg_id. */
enum kupl_message {
	KUPL_TASK_EXECUTE,
	KUPL_TASK_FINISH,
	KUPL_SCHED_ADD,
	KUPL_SCHED_GET,
	KUPL_SCHED_GOT_ONE,
	KUPL_SCHED_GOT_NONE,
	KUPL_LOOP_EXECUTE,
	KUPL_GRAPH_SUBMIT,
	KUPL_QUEUE_SUBMIT,
	KUPL_SGRAPH_ADD_NODE,
	KUPL_PARALLEL_FOR,
	KUPL_PARALLEL_FOR_REDUCE,
	KUPL_GRAPH_WAIT,
	KUPL_QUEUE_WAIT,
	KUPL_QUEUE_WAIT_ALL,
	KUPL_EVENT_WAIT,
	KUPL_EGROUP_BARRIER,
	KUPL_SHM_FENCE,
	KUPL_MESSAGES,
};

/* Where a probe stands. Its cookie is this and a message. */
enum kupl_step {
	KUPL_AT_CALL = 1,
	KUPL_AT_USER_FUNCTION, /* a task's or a parallel loop's */
	KUPL_AFTER_CALL,
	KUPL_AFTER_USER_FUNCTION,
	/* The rest need a library with symbols. */
	KUPL_AT_TASK_INVOKE,
	KUPL_AT_ULT_INVOKE,
	KUPL_AT_POLL,
	KUPL_AT_EXIT, /* a return instruction of kupl_task_invoke or of a poll */
};

#define KUPL_COOKIE(step, message) ((__u64)(step) << 8 | (message))

/* A task's name is a number with this bit, so that it has totals beside the messages. */
#define KUPL_NAME_BIT 0x80000000U
#define KUPL_NAME_BYTES 64

/* Code that the collector has been asked to probe, and its answer. */
struct kupl_place {
	__u64 image, address;
	__u64 cookie;
};

enum kupl_probe_status {
	KUPL_UNKNOWN,
	KUPL_IGNORED, /* a user's function that KUPL did not call */
	KUPL_PROBED,
	KUPL_PROBED_WITH_SYMBOLS, /* so kupl_task_invoke counts the task */
};

struct kupl_place_event {
	struct event_header header;
	struct kupl_place place;
};

struct kupl_name_event {
	struct event_header header;
	__u64 number;
	__u64 address; /* 0, or where the text is for the collector to read */
	char text[KUPL_NAME_BYTES];
};

struct kupl_span_event {
	struct event_header header;
	__u64 start_ns, end_ns;
	__u32 message, name;
};

struct kupl_switches {
	__u32 sends_spans;
	__u32 ignores_polling; /* set by a thread that spins, and cleared by the collector */
};
