/* The part of KUPL's interface that the tests use, with the same layouts. */
#pragma once

#include <stdint.h>

#define KUPL_HAS_NAME 1

typedef void kupl_task_function(void *arguments);
typedef void kupl_loop_function(void *range, void *arguments, int thread, int threads);

struct kupl_task {
	uint64_t field_mask;
	kupl_task_function *function;
	void *arguments;
	const char *name;
};

struct kupl_task_info {
	int type;
	const void *description;
};

struct kupl_graph {
	_Atomic int unfinished;
};

#pragma GCC visibility push(default)
int kupl_graph_submit(struct kupl_graph *graph, const struct kupl_task_info *info);
int kupl_queue_submit(struct kupl_graph *graph, const struct kupl_task *task);
int kupl_parallel_for(const int *chunks, kupl_loop_function *function, void *arguments);
void kupl_graph_wait(struct kupl_graph *graph);
void kupl_queue_wait(struct kupl_graph *graph);

/* Not KUPL's. Returns how often the thread asked for a task before `stop` was set. */
long stand_in_work(const _Atomic int *stop);
/* How long to spend on releasing each task, and on adding each. */
void stand_in_set_costs(int64_t finish_ns, int64_t add_ns);
#pragma GCC visibility pop
