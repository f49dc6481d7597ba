/* Processes that want a CPU. The test binds them to one. */
#include "scenario.h"

static NOINLINE void hog(char **arguments)
{
	ready();
	for (;;)
		burn(1000000);
}

static int64_t cpu_ns_of(const char *pid)
{
	clockid_t clock;

	MUST(clock_getcpuclockid(number(pid), &clock) == 0);
	return clock_ns(clock);
}

/* Uses MS of CPU time, and tells how much each of the PIDs that follow used meanwhile. */
static NOINLINE void victim(char **arguments)
{
	int64_t before[8];

	for (int i = 1; arguments[i]; i++)
		before[i] = cpu_ns_of(arguments[i]);
	spin_ms(number(arguments[0]));
	for (int i = 1; arguments[i]; i++)
		truth(arguments[i], cpu_ns_of(arguments[i]) - before[i]);
}

/* Gives way to a child after each 100 us of work, so no stay in the queue is long. */
static NOINLINE void take_turns(char **arguments)
{
	const pid_t child = fork();

	for (int i = 0; i < 2000; i++) {
		for (const int64_t end = cpu_ns() + 100 * US; cpu_ns() < end;)
			burn(1000);
		sched_yield();
	}
	if (!child)
		_exit(0);
	truth("child", child);
	reap(child);
}

static void *spin(void *unused)
{
	for (;;)
		burn(1000000);
	return NULL;
}

/* After the go, keeps THREADS busy for MS. */
static NOINLINE void team(char **arguments)
{
	ready();
	wait_for_go();
	for (long i = 0; i < number(arguments[0]); i++)
		start_thread(spin, NULL);
	sleep_ms(number(arguments[1]));
}

SCENARIOS(SCENARIO(hog), SCENARIO(victim), SCENARIO(take_turns), SCENARIO(team))
