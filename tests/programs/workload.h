/* What workloads share: ways to spend a known time, and to tell a test the truth. C and C++. */
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define US 1000LL
#define MS 1000000LL
#define SECOND 1000000000LL

/* A function that keeps its own name and frame, however the program is optimised. */
#ifdef __clang__
#define NOINLINE __attribute__((noinline, disable_tail_calls))
#else
#define NOINLINE              \
	__attribute__((noipa, \
		       optimize("no-optimize-sibling-calls", "no-reorder-blocks-and-partition")))
#endif

/* These helpers dissolve into their caller, which is then the function that spent the time. */
/* A function of its own, which may still end with a jump. */
#ifdef __clang__
#define TAIL_CALLING __attribute__((noinline))
#else
#define TAIL_CALLING __attribute__((noipa))
#endif

#define HELPER static inline __attribute__((always_inline, unused))

/* Ends the program if a call that must work did not. */
#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), _exit(99)))

HELPER int64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

HELPER int64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* The kernel's own account of this thread's running time. */
HELPER int64_t cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Counts, with no call and no syscall. */
HELPER void burn(long rounds)
{
	for (long i = 0; i < rounds; i++)
		__asm__ volatile("" : "+r"(i));
}

/* Uses this much CPU time, however busy the machine is. It may overshoot by some 50 us. */
HELPER void spin_ns(int64_t ns)
{
	const int64_t end = cpu_ns() + ns;

	while (cpu_ns() < end)
		burn(100000);
}

HELPER void spin_ms(int64_t ms)
{
	spin_ns(ms * MS);
}

HELPER void sleep_ns(int64_t ns)
{
	struct timespec left = { ns / SECOND, ns % SECOND };

	while (nanosleep(&left, &left) && errno == EINTR)
		;
}

HELPER void sleep_ms(int64_t ms)
{
	sleep_ns(ms * MS);
}

/* Prints "name=value", which a test finds in `truth`. */
HELPER void truth(const char *name, int64_t value)
{
	printf("%s=%lld\n", name, (long long)value);
	fflush(stdout);
}

/* Prints "ready", for which Process.wait_ready() waits. */
HELPER void ready(void)
{
	puts("ready");
	fflush(stdout);
}

/* Blocks until the test calls Process.go(). Returns at once if the input is empty. */
HELPER void wait_for_go(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		;
}

/* The number in argv[index], or `fallback` if there are fewer arguments. */
HELPER long argument(int argc, char **argv, int index, long fallback)
{
	return index < argc ? strtol(argv[index], NULL, 0) : fallback;
}

HELPER void name_thread(const char *name)
{
	MUST(pthread_setname_np(pthread_self(), name) == 0);
}

HELPER pthread_t start_thread(void *(*function)(void *), void *data)
{
	pthread_t thread;

	MUST(pthread_create(&thread, NULL, function, data) == 0);
	return thread;
}

HELPER void join_thread(pthread_t thread)
{
	MUST(pthread_join(thread, NULL) == 0);
}
