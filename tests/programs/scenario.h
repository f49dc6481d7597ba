/* For a workload that holds several small cases, one of which its first argument chooses. */
#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "workload.h"

struct scenario {
	const char *name;
	void (*run)(char **arguments);
};

#define SCENARIO(function)          \
	{                           \
#function, function \
	}

#define SCENARIOS(...)                                                                \
	int main(int argc, char **argv)                                               \
	{                                                                             \
		static const struct scenario all[] = { __VA_ARGS__ };                 \
                                                                                      \
		truth("pid", getpid());                                               \
		for (size_t i = 0; argc > 1 && i < sizeof(all) / sizeof(*all); i++) { \
			if (strcmp(all[i].name, argv[1]) == 0) {                      \
				all[i].run(argv + 2);                                 \
				return 0;                                             \
			}                                                             \
		}                                                                     \
		fputs("no such scenario\n", stderr);                                  \
		return 98;                                                            \
	}

HELPER long number(const char *text)
{
	return strtol(text, NULL, 0);
}

/* Confines this thread, and those that it starts, to the CPU that it is on. */
HELPER void stay_on_this_cpu(void)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(sched_getcpu(), &set);
	MUST(sched_setaffinity(0, sizeof(set), &set) == 0);
}

/* Moves this thread to the nth of the CPUs that it may use. */
HELPER void move_to_nth_cpu(int nth)
{
	cpu_set_t set;

	MUST(sched_getaffinity(0, sizeof(set), &set) == 0);
	nth %= CPU_COUNT(&set);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &set) && nth-- != 0)
			CPU_CLR(cpu, &set);
	}
	MUST(sched_setaffinity(0, sizeof(set), &set) == 0);
}

/* How often this thread has blocked, by the kernel's own count. */
HELPER long times_blocked(void)
{
	struct rusage usage;

	MUST(getrusage(RUSAGE_THREAD, &usage) == 0);
	return usage.ru_nvcsw;
}

HELPER void reap(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, 0) == child && status == 0);
}
