/*
 * Two locks, one taken four times as often as the other. A holder keeps each, asleep or busy, for a
 * set time after the waiter has begun to wait. Usage: two_locks ROUNDS HOLD_US BUSY
 */
#include <semaphore.h>

#include "workload.h"

pthread_mutex_t heavy_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t light_lock = PTHREAD_MUTEX_INITIALIZER;

static sem_t taken, passed;
static long rounds, hold_ns, busy;

NOINLINE static void meanwhile(int64_t ns)
{
	if (busy)
		spin_ns(ns);
	else
		sleep_ns(ns);
}

HELPER void hold(pthread_mutex_t *lock, int64_t ns)
{
	pthread_mutex_lock(lock);
	sem_post(&taken);
	while (__atomic_load_n(&lock->__data.__lock, __ATOMIC_RELAXED) != 2)
		sleep_ns(10 * US);
	meanwhile(ns);
	pthread_mutex_unlock(lock);
	sem_wait(&passed);
}

HELPER void pass(pthread_mutex_t *lock)
{
	sem_wait(&taken);
	pthread_mutex_lock(lock);
	pthread_mutex_unlock(lock);
	sem_post(&passed);
}

NOINLINE static void hold_heavy(void)
{
	hold(&heavy_lock, hold_ns);
}

NOINLINE static void hold_light(void)
{
	hold(&light_lock, hold_ns);
}

NOINLINE static void want_heavy(void)
{
	pass(&heavy_lock);
}

NOINLINE static void want_light(void)
{
	pass(&light_lock);
}

static void *holder(void *unused)
{
	name_thread("holder");
	for (long i = 0; i < 5 * rounds; i++)
		(i % 5 ? hold_heavy : hold_light)();
	return unused;
}

static void *waiter(void *unused)
{
	name_thread("waiter");
	for (long i = 0; i < 5 * rounds; i++)
		(i % 5 ? want_heavy : want_light)();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[2];

	rounds = argument(argc, argv, 1, 10);
	hold_ns = argument(argc, argv, 2, 10000) * US;
	busy = argument(argc, argv, 3, 0);
	sem_init(&taken, 0, 0);
	sem_init(&passed, 0, 0);
	ready();
	wait_for_go();
	threads[0] = start_thread(holder, NULL);
	threads[1] = start_thread(waiter, NULL);
	join_thread(threads[0]);
	join_thread(threads[1]);
	return 0;
}
