/* Uses mstx well. It builds with any mstx header, as C or C++. */
#include <mstx/ms_tools_ext.h>

#include "scenario.h"

#define THREADS 8

static mstxDomainHandle_t alpha, beta;
static long rounds;

static void *mark_rounds(void *name)
{
	char message[32];

	name_thread((const char *)name);
	for (long i = 0; i < rounds; i++) {
		const mstxRangeId outer = mstxRangeStartA("outer", NULL);
		const mstxRangeId inner = mstxDomainRangeStartA(alpha, "inner", NULL);

		snprintf(message, sizeof(message), "from %s", (const char *)name);
		mstxMarkA(message, NULL);
		memset(message, 0, sizeof(message));
		mstxDomainMarkA(beta, "tick", NULL);
		mstxDomainRangeEnd(alpha, inner);
		mstxRangeEnd(outer);
	}
	return NULL;
}

/* Makes its domains before any attach. Argument: the rounds of each thread and of the child. */
static void counts(char **arguments)
{
	static char names[THREADS + 1][16];
	pthread_t threads[THREADS];
	uint64_t tool = 1;
	pid_t child;

	rounds = number(arguments[0]);
	alpha = mstxDomainCreateA("alpha");
	beta = mstxDomainCreateA("beta");
	ready();
	wait_for_go();
	mstxGetToolId(&tool);
	truth("tool", (int64_t)tool);
	for (int i = 0; i < THREADS; i++) {
		snprintf(names[i], sizeof(names[i]), "worker-%d", i);
		threads[i] = start_thread(mark_rounds, names[i]);
	}
	for (int i = 0; i < THREADS; i++)
		join_thread(threads[i]);
	child = fork();
	if (child == 0) {
		snprintf(names[THREADS], sizeof(names[THREADS]), "child");
		mark_rounds(names[THREADS]);
		_exit(0);
	}
	truth("child", child);
	reap(child);
	mstxDomainDestroy(alpha);
}

static void *mark_briefly(void *unused)
{
	for (int i = 0; i < 10; i++)
		mstxMarkA("brief", NULL);
	return unused;
}

/* Starts threads while others, on the same CPU, make their first marks. Argument: how many. */
static void brief_threads(char **arguments)
{
	pthread_t threads[THREADS];

	stay_on_this_cpu();
	ready();
	wait_for_go();
	for (long left = number(arguments[0]); left > 0; left -= THREADS) {
		for (int i = 0; i < THREADS; i++) {
			threads[i] = start_thread(mark_briefly, NULL);
			sleep_ns(random() % 500 * US);
		}
		for (int i = 0; i < THREADS; i++)
			join_thread(threads[i]);
	}
}

static void *end_range(void *id)
{
	truth("ender", gettid());
	mstxDomainRangeEnd(alpha, *(mstxRangeId *)id);
	return NULL;
}

/* Two ranges that overlap without nesting; the first ends on another thread. */
static void overlap(char **arguments)
{
	mstxRangeId first, second;

	(void)arguments;
	alpha = mstxDomainCreateA("alpha");
	ready();
	wait_for_go();
	first = mstxDomainRangeStartA(alpha, "first", NULL);
	second = mstxRangeStartA("second", NULL);
	join_thread(start_thread(end_range, &first));
	mstxRangeEnd(second);
}

static NOINLINE void work(long ms)
{
	spin_ms(ms);
}

static NOINLINE void rest(long ms)
{
	sleep_ms(ms);
}

static NOINLINE void unmarked(void)
{
	spin_ms(30);
}

/* Steps of 20 ms of work and 30 ms of sleep, each after 30 ms of other work. Argument: how many. */
static void steps(char **arguments)
{
	ready();
	wait_for_go();
	for (long i = number(arguments[0]); i > 0; i--) {
		mstxRangeId id;

		mstxMarkA("outside", NULL);
		unmarked();
		id = mstxRangeStartA("step", NULL);
		work(20);
		mstxMarkA("inside", NULL);
		rest(30);
		mstxRangeEnd(id);
	}
	unmarked();
}

/* Short sleeps and short work, both under the threshold of a listed wait. */
static void short_steps(char **arguments)
{
	(void)arguments;
	for (int i = 0; i < 100; i++) {
		mstxRangeId id = mstxRangeStartA("nap", NULL);

		sleep_ns(200 * US);
		mstxRangeEnd(id);
		id = mstxRangeStartA("spin", NULL);
		spin_ns(200 * US);
		mstxRangeEnd(id);
	}
}

static mstxMemHeapHandle_t add_heap(const char *bytes, uint64_t size)
{
	const mstxMemVirtualRangeDesc_t range = { 3, bytes, size };
	const mstxMemHeapDesc_t heap = { MSTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR,
					 MSTX_MEM_TYPE_VIRTUAL_ADDRESS, &range };

	return mstxMemHeapRegister(alpha, &heap);
}

/* One pool's use goes 1000, 3000, 7000, 6000, 4000. Another's goes 500, and it is unregistered. */
static void pools(char **arguments)
{
	static char kept[10000], dropped[2000];
	const mstxMemVirtualRangeDesc_t ranges[] = { { 3, kept, 1000 },
						     { 3, kept + 1000, 2000 },
						     { 3, kept + 3000, 4000 },
						     { 3, dropped, 500 } };
	mstxMemRegionHandle_t handles[3] = { NULL, NULL, NULL };
	mstxMemRegionsRegisterBatch_t added = { NULL, MSTX_MEM_TYPE_VIRTUAL_ADDRESS, 3, ranges,
						handles };
	mstxMemRegionRef_t references[2];
	const mstxMemRegionsUnregisterBatch_t removed = { 2, references };

	(void)arguments;
	alpha = mstxDomainCreateA("alpha");
	ready();
	wait_for_go();
	truth("leaked", (intptr_t)(kept + 3000));
	added.heap = add_heap(kept, sizeof(kept));
	mstxMemRegionsRegister(alpha, &added);
	sleep_ms(20);
	references[0].refType = MSTX_MEM_REGION_REF_TYPE_POINTER;
	references[0].pointer = kept;
	references[1].refType = MSTX_MEM_REGION_REF_TYPE_HANDLE;
	references[1].handle = handles[1];
	mstxMemRegionsUnregister(alpha, &removed);

	added.heap = add_heap(dropped, sizeof(dropped));
	added.regionCount = 1;
	added.regionDescArray = &ranges[3];
	added.regionHandleArrayOut = NULL;
	mstxMemRegionsRegister(alpha, &added);
	sleep_ms(20);
	mstxMemHeapUnregister(alpha, added.heap);
}

/* Argument: how many ranges. */
static void range_loop(char **arguments)
{
	const long count = number(arguments[0]);
	int64_t start;

	ready();
	wait_for_go();
	start = cpu_ns();
	for (long i = 0; i < count; i++)
		mstxRangeEnd(mstxRangeStartA("range", NULL));
	truth("ps", (cpu_ns() - start) * 1000 / count);
}

/* Arguments: how many marks, and how many a second; 0 for as fast as it can. */
static void mark_loop(char **arguments)
{
	const long count = number(arguments[0]), rate = number(arguments[1]);
	int64_t start;

	ready();
	wait_for_go();
	start = now_ns();
	for (long i = 0; i < count; i++) {
		while (rate && i % 1000 == 0 && now_ns() - start < i * SECOND / rate)
			sleep_ns(100 * US);
		mstxMarkA("mark", NULL);
	}
	truth("loop_ns", now_ns() - start);
	wait_for_go();
}

SCENARIOS(SCENARIO(counts), SCENARIO(brief_threads), SCENARIO(overlap), SCENARIO(steps),
	  SCENARIO(short_steps), SCENARIO(pools), SCENARIO(range_loop), SCENARIO(mark_loop))
