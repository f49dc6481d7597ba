/* Threads whose running, runnable and waiting times are known by construction. */
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "scenario.h"

static atomic_bool done;

static void tell(const char *thread, const char *what, int64_t value)
{
	char name[64];

	snprintf(name, sizeof(name), "%s.%s", thread, what);
	truth(name, value);
}

static NOINLINE void *spinner(void *name)
{
	name_thread(name);
	spin_ms(150);
	tell(name, "cpu_ns", cpu_ns());
	return NULL;
}

static void *spin_until_done(void *name)
{
	name_thread(name);
	while (!done)
		burn(1000);
	return NULL;
}

static void *yielder(void *unused)
{
	name_thread("yielder");
	while (!done)
		sched_yield();
	return NULL;
}

static void share_one_cpu(char **arguments)
{
	pthread_t yielding, other;

	stay_on_this_cpu();
	yielding = start_thread(yielder, NULL);
	other = start_thread(spinner, "spinner-a");
	join_thread(start_thread(spinner, "spinner-b"));
	join_thread(other);
	done = 1;
	join_thread(yielding);
}

static void *work_and_rest(void *name)
{
	name_thread(name);
	for (int i = 0; i < 10; i++) {
		spin_ms(40);
		sleep_ms(5);
	}
	tell(name, "cpu_ns", cpu_ns());
	return NULL;
}

static void known_times(char **arguments)
{
	const pthread_t other = start_thread(work_and_rest, "a");

	join_thread(start_thread(work_and_rest, "b"));
	join_thread(other);
}

/* The kernel marks the caller of wait4 as asleep while it looks at the children, even so. */
static void *almost_sleep(void *unused)
{
	name_thread("almost");
	while (!done)
		waitpid(-1, NULL, WNOHANG);
	tell("almost", "blocked", times_blocked());
	return NULL;
}

static void preempt_before_sleep(char **arguments)
{
	pthread_t victim;

	stay_on_this_cpu();
	victim = start_thread(almost_sleep, NULL);
	for (int i = 0; i < 300; i++)
		sleep_ns(200 * US);
	done = 1;
	join_thread(victim);
}

static atomic_int turn;
static long rounds;

static NOINLINE void play(int side)
{
	for (long i = 0; i < rounds; i++) {
		while (turn != side)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !side, NULL);
		turn = !side;
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	}
}

static void *player(void *name)
{
	const int side = strcmp(name, "ping") != 0;

	name_thread(name);
	move_to_nth_cpu(side);
	play(side);
	tell(name, "blocked", times_blocked());
	return NULL;
}

static void play_match(long count)
{
	pthread_t ping;

	rounds = count;
	ping = start_thread(player, "ping");
	join_thread(start_thread(player, "pong"));
	join_thread(ping);
}

static void ping_pong(char **arguments)
{
	play_match(number(arguments[0]));
}

static NOINLINE void nap_after_flood(void)
{
	sleep_ms(20);
}

/* Floods the tracer, naps while it is still flooded, then naps in the same place on request. */
static void flood(char **arguments)
{
	stay_on_this_cpu();
	ready();
	for (volatile int step = 0; step < 2; step++) {
		wait_for_go();
		play_match(step ? 0 : number(arguments[0]));
		nap_after_flood();
		truth("flooded", 1);
	}
}

static void *newborn(void *unused)
{
	name_thread("newborn");
	return NULL;
}

/* A real-time thread keeps its CPU from the equal thread that it starts. */
static void born_on_busy_cpu(char **arguments)
{
	const struct sched_param priority = { .sched_priority = 1 };
	pthread_t thread;

	stay_on_this_cpu();
	MUST(sched_setscheduler(0, SCHED_FIFO, &priority) == 0);
	thread = start_thread(newborn, NULL);
	spin_ms(50);
	join_thread(thread);
}

static void sleep_beside_spinner(char **arguments)
{
	pthread_t bystander;

	stay_on_this_cpu();
	bystander = start_thread(spin_until_done, "bystander");
	for (int i = 0; i < 20; i++)
		sleep_ms(5);
	done = 1;
	join_thread(bystander);
}

static NOINLINE void nap_often(void)
{
	sleep_ns(40 * US);
}

static NOINLINE void nap_seldom(void)
{
	sleep_ns(40 * US);
}

static void *napper(void *unused)
{
	long blocked;

	name_thread("napper");
	blocked = times_blocked();
	while (times_blocked() - blocked < 12500) {
		for (int i = 0; i < 3; i++)
			nap_often();
		nap_seldom();
	}
	blocked = times_blocked() - blocked;
	return (void *)blocked;
}

/* 100,000 short sleeps, three in one place for each in another. */
static void short_waits(char **arguments)
{
	pthread_t threads[8];
	long total = 0;
	void *blocked;

	for (int i = 0; i < 8; i++)
		threads[i] = start_thread(napper, NULL);
	for (int i = 0; i < 8; i++) {
		MUST(pthread_join(threads[i], &blocked) == 0);
		total += (long)blocked;
	}
	truth("blocked", total);
}

SCENARIOS(SCENARIO(share_one_cpu), SCENARIO(known_times), SCENARIO(preempt_before_sleep),
	  SCENARIO(ping_pong), SCENARIO(flood), SCENARIO(born_on_busy_cpu),
	  SCENARIO(sleep_beside_spinner), SCENARIO(short_waits))
