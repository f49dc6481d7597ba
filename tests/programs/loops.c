/* The benchmarks' small workloads. Those that time themselves print `ps`: picoseconds a step. */
#include <sys/syscall.h>

#include "scenario.h"

#define BATCHES 101

static int compare_times(const void *a, const void *b)
{
	const int64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

/* The median of many short batches ignores most of what else the machine does. */
HELPER void time_batches(void (*call)(void), long steps, long steps_per_call)
{
	const long calls = steps / steps_per_call / BATCHES + 1;
	int64_t times[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		times[batch] = -now_ns();
		for (long i = 0; i < calls; i++)
			call();
		times[batch] += now_ns();
	}
	qsort(times, BATCHES, sizeof(*times), compare_times);
	truth("ps", times[BATCHES / 2] * 1000 / (calls * steps_per_call));
}

static __thread int to_partner, from_partner;

static void round_trip(void)
{
	char byte = 0;

	MUST(write(to_partner, &byte, 1) == 1 && read(from_partner, &byte, 1) == 1);
}

static void *echo(void *data)
{
	const int *ends = data;
	char byte;

	while (read(ends[0], &byte, 1) == 1)
		MUST(write(ends[1], &byte, 1) == 1);
	return NULL;
}

/* Two threads on one CPU, which makes two context switches of each round trip. */
static void *switch_on_cpu(void *data)
{
	char **arguments = data;
	int there[2], back[2], ends[2];
	pthread_t partner;

	move_to_nth_cpu((int)number(arguments[1]));
	MUST(pipe(there) == 0 && pipe(back) == 0);
	ends[0] = there[0], ends[1] = back[1];
	to_partner = there[1], from_partner = back[0];
	partner = start_thread(echo, ends);
	time_batches(round_trip, number(arguments[0]), 2);
	close(to_partner);
	join_thread(partner);
	return NULL;
}

static void switches(char **arguments)
{
	switch_on_cpu((char *[]){ arguments[0], "1" });
}

static void switches_on_two_cpus(char **arguments)
{
	char *first[] = { arguments[0], "0" };
	const pthread_t other = start_thread(switch_on_cpu, first);

	switches(arguments);
	join_thread(other);
}

static void cheap_syscall(void)
{
	syscall(SYS_getppid);
}

static void syscalls(char **arguments)
{
	time_batches(cheap_syscall, number(arguments[0]), 1);
}

static void *idle(void *unused)
{
	pause();
	return NULL;
}

static void lock_and_unlock(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
}

static void uncontended(char **arguments)
{
	start_thread(idle, NULL); /* or glibc would skip the atomic instructions */
	time_batches(lock_and_unlock, number(arguments[0]), 1);
}

/* Adds up the gaps in its own running that are of an interrupt's length, not a time slice's. */
static NOINLINE void watch_for_interruptions(int64_t ns)
{
	int64_t last = now_ns(), lost = 0, watched = 0;

	while (watched < ns) {
		const int64_t now = now_ns(), gap = now - last;

		if (gap < MS) {
			watched += gap;
			lost += gap > US ? gap : 0;
		}
		last = now;
	}
	truth("lost_ns_per_ms", lost * MS / (watched + 1));
}

static NOINLINE void descend(long depth, int64_t ns)
{
	volatile char frame[200];

	frame[0] = 0;
	if (depth > 1)
		descend(depth - 1, ns);
	else
		watch_for_interruptions(ns);
	frame[1] = frame[0];
}

/* deep FRAMES MILLISECONDS */
static void *deep_thread(void *data)
{
	char **arguments = data;

	descend(number(arguments[0]), number(arguments[1]) * MS);
	return NULL;
}

static void deep(char **arguments)
{
	deep_thread(arguments);
}

static void deep_on_two_threads(char **arguments)
{
	const pthread_t other = start_thread(deep_thread, arguments);

	deep_thread(arguments);
	join_thread(other);
}

static void *take_turns(void *barrier)
{
	for (int i = 0; i < 10; i++) {
		burn(10000);
		pthread_barrier_wait(barrier);
	}
	return NULL;
}

static void many_threads(char **arguments)
{
	const long count = number(arguments[0]);
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_barrier_t barrier;

	MUST(threads && pthread_barrier_init(&barrier, NULL, count) == 0);
	for (long i = 0; i < count; i++)
		threads[i] = start_thread(take_turns, &barrier);
	for (long i = 0; i < count; i++)
		join_thread(threads[i]);
	free(threads);
}

static void *brief(void *unused)
{
	burn(10000);
	return NULL;
}

/* This many short lives, half of them threads and half processes that run `true`. */
static void come_and_go(char **arguments)
{
	for (long i = number(arguments[0]); i > 0; i -= 2) {
		const pid_t child = fork();

		if (child == 0)
			MUST(execl("/bin/true", "true", NULL) == 0);
		join_thread(start_thread(brief, NULL));
		reap(child);
	}
}

SCENARIOS(SCENARIO(switches), SCENARIO(switches_on_two_cpus), SCENARIO(syscalls),
	  SCENARIO(uncontended), SCENARIO(deep), SCENARIO(deep_on_two_threads),
	  SCENARIO(many_threads), SCENARIO(come_and_go))
