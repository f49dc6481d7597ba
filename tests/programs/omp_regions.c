/* OpenMP programs whose callers and imbalance are known. The first argument picks one. */
#include <execinfo.h>
#include <omp.h>
#include <signal.h>
#include <sys/wait.h>

#include "workload.h"

#define TEAM 2

void GOMP_parallel_start(void (*function)(void *), void *data, unsigned int threads);
void GOMP_parallel_end(void);

static int64_t arrivals[TEAM], imbalance_ns;

static void arrive(void)
{
	arrivals[omp_get_thread_num()] = now_ns();
}

/* What the mean member waited, by the program's own clock. */
static void add_imbalance(void)
{
	imbalance_ns += llabs(arrivals[0] - arrivals[1]) / TEAM;
}

static NOINLINE void work_for_first(int64_t ns)
{
	spin_ns(ns);
}

static NOINLINE void work_for_second(int64_t ns)
{
	spin_ns(ns);
}

/* One region with two callers, so that only the opener's stack can tell them apart. */
static NOINLINE void solve(void (*work)(int64_t))
{
#pragma omp parallel num_threads(TEAM)
	{
		work(omp_get_thread_num() ? 30 * MS : 10 * MS);
		arrive();
	}
	add_imbalance();
}

static NOINLINE void first_caller(void)
{
	solve(work_for_first);
}

static NOINLINE void second_caller(void)
{
	solve(work_for_second);
}

static NOINLINE void uneven(void)
{
	for (int i = 0; i < 5; i++) {
		first_caller();
		second_caller();
	}
}

static NOINLINE void inner(void (*work)(int64_t))
{
#pragma omp parallel num_threads(TEAM)
	work(20 * MS);
}

static NOINLINE void nested(void)
{
	omp_set_max_active_levels(2);
	for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(TEAM)
		inner(work_for_first);
	}
}

/* Each member is late in turn, so all reach the end together. */
static NOINLINE void barriers(void)
{
#pragma omp parallel num_threads(TEAM)
	for (int i = 0; i < 4; i++) {
		sleep_ms(i % TEAM == omp_get_thread_num() ? 50 : 0);
		arrive();
#pragma omp barrier
#pragma omp single
		add_imbalance();
	}
}

/* A member that arrives at once, and then runs its half of the tasks. */
static NOINLINE void tasks(void)
{
#pragma omp parallel num_threads(TEAM)
#pragma omp master
	for (int i = 0; i < 40; i++) {
#pragma omp task
		sleep_ms(10);
	}
}

static NOINLINE void tiny(long count, long rounds)
{
	int64_t start = now_ns();

	for (long i = 0; i < count; i++) {
#pragma omp parallel num_threads(TEAM)
		burn(rounds);
	}
	truth("elapsed_ns", now_ns() - start);
}

static NOINLINE void endless(void)
{
#pragma omp parallel num_threads(TEAM)
	{
#pragma omp barrier
#pragma omp master
		ready();
		for (;;)
			work_for_first(10 * MS);
	}
}

static NOINLINE void old_body(void *unused __attribute__((unused)))
{
	work_for_first(omp_get_thread_num() ? 40 * MS : 20 * MS);
}

/* As GCC did before 4.9. */
static NOINLINE void old_form(void)
{
	for (int i = 0; i < 3; i++) {
		GOMP_parallel_start(old_body, NULL, TEAM);
		old_body(NULL);
		GOMP_parallel_end();
	}
}

static NOINLINE void own_backtrace(void)
{
	void *frames[64];

#pragma omp parallel num_threads(TEAM)
#pragma omp master
	truth("frames", backtrace(frames, 64));
}

static NOINLINE void forked(void)
{
	first_caller();
	if (fork() == 0) {
		second_caller();
		exit(0);
	}
	MUST(wait(NULL) > 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} scenarios[] = { { "uneven", uneven },		 { "nested", nested },
			  { "barriers", barriers },	 { "tasks", tasks },
			  { "old", old_form },		 { "forked", forked },
			  { "backtrace", own_backtrace } };

	MUST(argc > 1);
	if (strcmp(argv[1], "endless") == 0)
		endless();
	ready();
	wait_for_go();
	if (strcmp(argv[1], "tiny") == 0)
		tiny(argument(argc, argv, 2, 1), argument(argc, argv, 3, 0));
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0)
			scenarios[i].run();
	}
	truth("imbalance_ns", imbalance_ns);
	return 0;
}
