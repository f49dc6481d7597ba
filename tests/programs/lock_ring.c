/*
 * Threads that each take their own lock and then the next one's. With CLOSED they deadlock;
 * without, the last just sleeps, and the others merely wait. Usage: lock_ring THREADS CLOSED
 * [TIMED]
 */
#include "workload.h"

pthread_mutex_t ring[4096];

static pthread_barrier_t all_hold_one;
static long count, closed, timed;

NOINLINE static void take_next(long index)
{
	struct timespec limit = { .tv_sec = time(NULL) + 1000 };

	if (timed)
		pthread_mutex_timedlock(&ring[(index + 1) % count], &limit);
	else
		pthread_mutex_lock(&ring[(index + 1) % count]);
}

static void *member(void *data)
{
	const long index = (long)data;
	char name[32];

	snprintf(name, sizeof(name), "tid%ld", index);
	truth(name, gettid());
	snprintf(name, sizeof(name), "lock%ld", index);
	truth(name, (intptr_t)&ring[index]);
	pthread_mutex_lock(&ring[index]);
	if (pthread_barrier_wait(&all_hold_one))
		ready();
	if (closed || index + 1 < count)
		take_next(index);
	pause();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t last = 0;

	count = argument(argc, argv, 1, 2);
	closed = argument(argc, argv, 2, 1);
	timed = argument(argc, argv, 3, 0);
	pthread_barrier_init(&all_hold_one, NULL, count);
	for (long i = 0; i < count; i++)
		last = start_thread(member, (void *)i); // NOLINT(performance-no-int-to-ptr)
	join_thread(last);
	return 0;
}
