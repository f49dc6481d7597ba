/* A small queue library with a lock and a busy wait of its own, and a program that uses it. */
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "workload.h"

/* Not the value of a C library's mutex, so nothing but a description makes this a lock. */
#define TAKEN 7

static atomic_int queue_state;

NOINLINE static void queue_lock(void)
{
	while (atomic_exchange(&queue_state, TAKEN))
		syscall(SYS_futex, &queue_state, FUTEX_WAIT_PRIVATE, TAKEN, NULL, NULL, 0);
}

NOINLINE static void queue_unlock(void)
{
	atomic_store(&queue_state, 0);
	syscall(SYS_futex, &queue_state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

NOINLINE static void queue_poll(void)
{
	const clock_t end = clock() + CLOCKS_PER_SEC / 6;

	while (clock() < end)
		;
}

NOINLINE static void *consume(void *unused)
{
	queue_lock();
	queue_unlock();
	queue_poll();
	return unused;
}

int main(void)
{
	pthread_t consumer;

	queue_lock();
	consumer = start_thread(consume, NULL);
	sleep_ms(200);
	queue_unlock();
	join_thread(consumer);
	return 0;
}
