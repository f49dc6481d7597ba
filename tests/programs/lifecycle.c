/* The ways in which processes and threads begin, change and end. */
#include <poll.h>
#include <spawn.h>

#include "scenario.h"

static NOINLINE void child_work(void)
{
	spin_ms(100);
}

static NOINLINE void parent_work(void)
{
	spin_ms(100);
}

static NOINLINE void *sleep_forever(void *name)
{
	name_thread(name);
	sleep_ns(3600 * SECOND);
	return NULL;
}

static pid_t fork_worker(const char *name)
{
	const pid_t child = fork();

	if (child == 0) {
		name_thread(name);
		child_work();
		_exit(0);
	}
	return child;
}

static void fork_only(char **arguments)
{
	const pid_t child = fork_worker("forked");

	truth("child", child);
	reap(child);
}

static void by_vfork(char **command)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): it is what is tested. */
	const pid_t child = vfork();

	if (child == 0) {
		execv(command[0], command);
		_exit(127);
	}
	reap(child);
	parent_work();
}

static void by_spawn(char **command)
{
	pid_t child;

	MUST(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
	reap(child);
	parent_work();
}

static void *exec_soon(void *data)
{
	char **command = data;

	sleep_ms(50);
	execv(command[0], command);
	_exit(127);
}

static void exec_from_thread(char **command)
{
	start_thread(sleep_forever, "bystander");
	join_thread(start_thread(exec_soon, command));
}

static void rename_sleeper(char **arguments)
{
	const pthread_t sleeper = start_thread(sleep_forever, "first-name");
	char name[16] = "";

	while (strcmp(name, "first-name") != 0) {
		sleep_ms(20);
		pthread_getname_np(sleeper, name, sizeof(name));
	}
	MUST(pthread_setname_np(sleeper, "last-name") == 0);
	ready();
	wait_for_go();
}

static void *named_worker(void *name)
{
	name_thread(name);
	wait_for_go();
	child_work();
	sleep_ms(5);
	return NULL;
}

/* One thread for each name. All start work at the end of the input. */
static void named_threads(char **names)
{
	pthread_t threads[16];
	size_t count = 0;

	for (; names[count] && count < 16; count++)
		threads[count] = start_thread(named_worker, names[count]);
	sleep_ms(20);
	ready();
	while (count)
		join_thread(threads[--count]);
}

static void *live_briefly(void *unused)
{
	char tid[16];

	sleep_ms(100);
	snprintf(tid, sizeof(tid), "%d", gettid());
	truth(tid, clock_ns(CLOCK_REALTIME));
	MUST(pthread_detach(pthread_self()) == 0);
	return NULL;
}

/* Starts a thread every millisecond until the input ends. Each tells when it ended. */
static void churn(char **arguments)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	ready();
	while (poll(&input, 1, 1) == 0)
		start_thread(live_briefly, NULL);
	pthread_exit(NULL);
}

/* A thread and a process from before the attach, then one of each from after it. */
static void family(char **arguments)
{
	const pthread_t old_thread = start_thread(named_worker, "old-thread");
	const pid_t old_child = fork();

	if (old_child == 0) {
		named_worker("old-child");
		_exit(0);
	}
	ready();
	wait_for_go();
	join_thread(start_thread(named_worker, "new-thread"));
	reap(fork_worker("new-child"));
	join_thread(old_thread);
	reap(old_child);
}

static void set_next_pid(pid_t pid)
{
	FILE *file = fopen("/proc/sys/kernel/ns_last_pid", "w");

	MUST(file && fprintf(file, "%d", pid - 1) > 0 && fclose(file) == 0);
}

/* Two children with one PID, the second of which only sleeps. */
static void reuse_pid(char **arguments)
{
	const pid_t first = fork_worker("first");
	pid_t second;

	reap(first);
	do {
		set_next_pid(first);
		second = fork();
		if (second == 0) {
			name_thread("second");
			sleep_ms(50);
			_exit(0);
		}
		reap(second);
	} while (second != first);
	truth("reused", first);
	ready();
	wait_for_go();
}

/* Runs a child that works under the given PID. */
static void take_pid(char **arguments)
{
	pid_t child;

	do {
		set_next_pid((pid_t)number(arguments[0]));
		child = fork_worker("stranger");
		reap(child);
	} while (child != number(arguments[0]));
}

SCENARIOS(SCENARIO(fork_only), SCENARIO(by_vfork), SCENARIO(by_spawn), SCENARIO(exec_from_thread),
	  SCENARIO(rename_sleeper), SCENARIO(named_threads), SCENARIO(churn), SCENARIO(family),
	  SCENARIO(reuse_pid), SCENARIO(take_pid))
