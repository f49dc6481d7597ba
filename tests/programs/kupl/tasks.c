/* Programs with known tasks, for the stand-in libkupl. */
#include <setjmp.h>

#include "kupl/kupl.h"
#include "scenario.h"

static _Atomic int stop;
static _Atomic long ran;

static void submit(struct kupl_graph *graph, kupl_task_function *function, long argument,
		   const char *name)
{
	const struct kupl_task task = { name ? KUPL_HAS_NAME : 0, function, (void *)argument,
					name ?: "not valid" };

	kupl_graph_submit(graph, &(struct kupl_task_info){ 0, &task });
}

static NOINLINE void nap(void *ms)
{
	sleep_ms((long)ms);
}

static NOINLINE void tiny(void *unused)
{
	burn(1);
	ran++;
}

static NOINLINE void parent(void *unused)
{
	struct kupl_graph children = { 0 };

	for (int i = 0; i < 3; i++)
		submit(&children, nap, 4, "child");
	kupl_graph_wait(&children);
}

static NOINLINE void chunk(void *range, void *arguments, int thread, int threads)
{
	sleep_ms(1);
}

/* One thread runs it all, so each time is known. */
static void timed(char **arguments)
{
	const struct kupl_task queued = { KUPL_HAS_NAME, nap, (void *)6, "a \"queued\"\033 task" };
	struct kupl_graph graph = { 0 };

	ready();
	wait_for_go();
	MUST(!arguments[0] || chdir(arguments[0]) == 0);
	stand_in_set_costs(2 * MS, 1 * MS);
	for (int i = 0; i < 2; i++)
		submit(&graph, parent, 0, "parent");
	submit(&graph, nap, 30, "long");
	submit(&graph, nap, 1, NULL);
	kupl_graph_wait(&graph);
	kupl_queue_submit(&graph, &queued);
	kupl_queue_wait(&graph);
	kupl_parallel_for(&(int){ 5 }, chunk, NULL);
	nap((void *)1); /* no task */
}

static void *work(void *unused)
{
	truth("polls", stand_in_work(&stop));
	return NULL;
}

/* More than the queue holds, after a worker has spun for a while. */
static void many(char **arguments)
{
	pthread_t worker = start_thread(work, NULL);
	struct kupl_graph graph = { 0 };

	sleep_ms(500);
	for (long i = 0; i < number(arguments[0]); i++)
		submit(&graph, tiny, i, i % 2 ? "odd" : "even");
	kupl_graph_wait(&graph);
	stop = 1;
	join_thread(worker);
	truth("ran", ran);
}

static jmp_buf way_out;

static NOINLINE void leap(void *unused)
{
	longjmp(way_out, 1);
}

static NOINLINE void descend(void *depth)
{
	struct kupl_graph graph = { 0 };

	if (depth)
		submit(&graph, descend, (long)depth - 1, NULL);
	kupl_graph_wait(&graph);
}

/* A task that never returns, and tasks nested past what the probes keep. */
static void unruly(char **arguments)
{
	static struct kupl_graph abandoned, graph;

	submit(&abandoned, leap, 0, NULL);
	if (!setjmp(way_out))
		kupl_graph_wait(&abandoned);
	descend((void *)300);
	submit(&graph, nap, 5, "last");
	kupl_graph_wait(&graph);
}

SCENARIOS(SCENARIO(timed), SCENARIO(many), SCENARIO(unruly))
