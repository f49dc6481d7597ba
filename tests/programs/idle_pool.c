/* 200 parked workers, of which four had some work, and three threads that fight over one mutex. */
#include "workload.h"

pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER;

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

static void *park(void *has_work)
{
	name_thread("parked");
	if (has_work)
		spin_ms(3);
	pthread_mutex_lock(&pool_lock);
	while (pthread_cond_wait(&work, &pool_lock) == 0)
		;
	return NULL;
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
		start_thread(park, i < 4 ? &work : NULL);
		sleep_ns(200 * US);
	}
	for (int i = 0; i < 3; i++)
		fighters[i] = start_thread(fight, NULL);
	for (int i = 0; i < 3; i++)
		join_thread(fighters[i]);
	return 0;
}
