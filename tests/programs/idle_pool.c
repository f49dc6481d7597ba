/* 200 parked workers, and three threads that fight over one mutex. */
#include "workload.h"

pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static void *park(void *unused)
{
	name_thread("parked");
	pthread_mutex_lock(&pool_lock);
	while (pthread_cond_wait(&work, &pool_lock) == 0)
		;
	return unused;
}

NOINLINE static void *fight(void *unused)
{
	name_thread("fighter");
	for (int i = 0; i < 10; i++) {
		pthread_mutex_lock(&hot_lock);
		sleep_ms(20);
		pthread_mutex_unlock(&hot_lock);
		sleep_ms(1);
	}
	return unused;
}

int main(void)
{
	pthread_t fighters[3];

	for (int i = 0; i < 200; i++) {
		start_thread(park, NULL);
		sleep_ns(200 * US);
	}
	for (int i = 0; i < 3; i++)
		fighters[i] = start_thread(fight, NULL);
	for (int i = 0; i < 3; i++)
		join_thread(fighters[i]);
	return 0;
}
