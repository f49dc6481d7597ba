/* A stand-in for libkupl: its symbols, its tail calls, and a queue that can be full. */
#include "kupl/kupl.h"
#include "workload.h"

#define CAPACITY 64

struct work {
	int (*invoke)(struct work *work);
	struct kupl_task task;
	kupl_loop_function *loop;
	struct kupl_graph *graph;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct work *queue[CAPACITY];
static _Atomic int queued;
static int64_t finish_ns, add_ns;

TAIL_CALLING int kupl_task_invoke(struct work *work)
{
	work->task.function(work->task.arguments);
	if (finish_ns)
		sleep_ns(finish_ns);
	work->graph->unfinished--;
	free(work);
	return 1;
}

TAIL_CALLING int kupl_ult_invoke(struct work *work)
{
	work->loop(NULL, work->task.arguments, 0, 1);
	work->graph->unfinished--;
	free(work);
	return 1;
}

TAIL_CALLING void kupl_sched_add_tb(struct work *work)
{
	int has_room;

	work->graph->unfinished++;
	if (add_ns)
		sleep_ns(add_ns);
	pthread_mutex_lock(&lock);
	has_room = queued < CAPACITY;
	if (has_room)
		queue[queued++] = work;
	pthread_mutex_unlock(&lock);
	if (!has_room)
		work->invoke(work);
}

TAIL_CALLING int kupl_sched_execute_tb(void)
{
	struct work *work = NULL;

	if (queued) {
		pthread_mutex_lock(&lock);
		work = queued ? queue[--queued] : NULL;
		pthread_mutex_unlock(&lock);
	}
	return work ? work->invoke(work) : 0;
}

static int add(struct work work)
{
	struct work *copy = malloc(sizeof(work));

	*copy = work;
	kupl_sched_add_tb(copy);
	return 0;
}

int kupl_graph_submit(struct kupl_graph *graph, const struct kupl_task_info *info)
{
	const struct kupl_task *task = info->description;

	return add((struct work){ kupl_task_invoke, *task, NULL, graph });
}

int kupl_queue_submit(struct kupl_graph *graph, const struct kupl_task *task)
{
	return add((struct work){ kupl_task_invoke, *task, NULL, graph });
}

static void help_until_done(struct kupl_graph *graph)
{
	while (graph->unfinished)
		kupl_sched_execute_tb();
}

int kupl_parallel_for(const int *chunks, kupl_loop_function *function, void *arguments)
{
	struct kupl_graph graph = { 0 };

	for (int i = 0; i < *chunks; i++)
		add((struct work){ kupl_ult_invoke, { .arguments = arguments }, function, &graph });
	help_until_done(&graph);
	return 0;
}

TAIL_CALLING void kupl_graph_wait(struct kupl_graph *graph)
{
	help_until_done(graph);
}

void kupl_queue_wait(struct kupl_graph *graph)
{
	kupl_graph_wait(graph);
}

long stand_in_work(const _Atomic int *stop)
{
	long polls = 0;

	for (; !*stop; polls++)
		kupl_sched_execute_tb();
	return polls;
}

void stand_in_set_costs(int64_t finish, int64_t add)
{
	finish_ns = finish;
	add_ns = add;
}
