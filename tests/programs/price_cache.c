/* The example of docs/locks.md: workers that look prices up through a cache. -DFIXED mends it. */
#include <pthread.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

enum {
	WORKERS = 4,
	ORDERS = 100
};

struct {
	pthread_mutex_t lock;
	long prices[WORKERS * ORDERS];
} cache = { .lock = PTHREAD_MUTEX_INITIALIZER };

NOINLINE static long ask_server(long item)
{
	usleep(5000);
	return item + 1;
}

NOINLINE static long price_of(long item)
{
	long price;

	pthread_mutex_lock(&cache.lock);
	price = cache.prices[item];
	if (!price) {
#ifdef FIXED
		pthread_mutex_unlock(&cache.lock);
		price = ask_server(item);
		pthread_mutex_lock(&cache.lock);
#else
		price = ask_server(item);
#endif
		cache.prices[item] = price;
	}
	pthread_mutex_unlock(&cache.lock);
	return price;
}

static void *take_orders(void *first_item)
{
	for (long i = 0; i < ORDERS; i++) {
		if (price_of(*(long *)first_item + i) > 0)
			usleep(100);
	}
	return NULL;
}

int main(void)
{
	pthread_t workers[WORKERS];
	long first_items[WORKERS];

	for (long i = 0; i < WORKERS; i++) {
		first_items[i] = i * ORDERS;
		pthread_create(&workers[i], NULL, take_orders, &first_items[i]);
	}
	for (int i = 0; i < WORKERS; i++)
		pthread_join(workers[i], NULL);
	return 0;
}
