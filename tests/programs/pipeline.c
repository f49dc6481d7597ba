/*
 * Three stages joined by pipes. The first and the last share the busiest function, yet the middle
 * one sets the pace. Usage: pipeline AS_PROCESSES
 */
#include <sys/wait.h>

#include "workload.h"

enum {
	ITEMS = 20
};

static int to_middle[2], to_last[2];

NOINLINE static void busiest(void)
{
	spin_ms(4);
}

/* It mostly sleeps, so that it stays the slowest stage however few CPUs are free. */
NOINLINE static void bottleneck(void)
{
	spin_ms(2);
	sleep_ms(30);
}

static void *first(void *unused)
{
	name_thread("first");
	for (int i = 0; i < ITEMS; i++) {
		busiest();
		MUST(write(to_middle[1], "x", 1) == 1);
	}
	return unused;
}

static void *middle(void *unused)
{
	char item;

	name_thread("middle");
	for (int i = 0; i < ITEMS; i++) {
		MUST(read(to_middle[0], &item, 1) == 1);
		bottleneck();
		MUST(write(to_last[1], &item, 1) == 1);
	}
	return unused;
}

static void *last(void *unused)
{
	char item;

	name_thread("last");
	for (int i = 0; i < ITEMS; i++) {
		MUST(read(to_last[0], &item, 1) == 1);
		busiest();
	}
	return unused;
}

int main(int argc, char **argv)
{
	void *(*const stages[])(void *) = { first, middle, last };
	const long as_processes = argument(argc, argv, 1, 0);
	pthread_t threads[3] = { 0 };

	MUST(pipe(to_middle) == 0 && pipe(to_last) == 0);
	for (int i = 0; i < 3; i++) {
		if (!as_processes)
			threads[i] = start_thread(stages[i], NULL);
		else if (fork() == 0)
			_exit(stages[i](NULL) != NULL);
	}
	for (int i = 0; i < 3; i++) {
		if (as_processes)
			MUST(wait(NULL) > 0);
		else
			join_thread(threads[i]);
	}
	return 0;
}
