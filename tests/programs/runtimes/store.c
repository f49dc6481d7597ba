/* A library with a lock, for Python to call with its GIL and without. */
#include "workload.h"

static pthread_mutex_t store_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int is_notifying, is_reading;

void notify(void (*listener)(void))
{
	pthread_mutex_lock(&store_lock);
	is_notifying = 1;
	while (!is_reading)
		sleep_ms(1);
	listener();
	pthread_mutex_unlock(&store_lock);
}

void await_notifier(void)
{
	while (!is_notifying)
		sleep_ms(1);
}

void read_store(void)
{
	is_reading = 1;
	pthread_mutex_lock(&store_lock);
	pthread_mutex_unlock(&store_lock);
}
