/* Time in a static function and in one that is inlined into it, and a wait for a named lock. */
#include "workload.h"

struct {
	long balance;
	pthread_mutex_t locks[4];
} bank;

HELPER void inlined_step(void)
{
	spin_ms(30); /* the line of the spin */
}

static NOINLINE void hidden_work(void)
{
	inlined_step(); /* the line of the inlined call */
}

static void *contend(void *unused)
{
	pthread_mutex_lock(&bank.locks[3]);
	pthread_mutex_unlock(&bank.locks[3]);
	return unused;
}

int main(void)
{
	pthread_t thread;

	ready();
	wait_for_go();
	pthread_mutex_lock(&bank.locks[3]);
	thread = start_thread(contend, NULL);
	hidden_work(); /* the line of the call */
	while (bank.locks[3].__data.__lock != 2)
		sleep_ms(1);
	sleep_ms(10);
	pthread_mutex_unlock(&bank.locks[3]);
	join_thread(thread);
	return 0;
}
