/* Tied to one CPU: works alone, sleeps, and then works while a second thread spins on a lock. */
#include <sched.h>

#include "workload.h"

static pthread_spinlock_t lock;

NOINLINE static void alone(void)
{
	spin_ms(150); /* the hot line */
}

NOINLINE static void under_lock(void)
{
	spin_ms(150);
}

static void *spinner(void *unused)
{
	name_thread("spinner");
	pthread_spin_lock(&lock);
	truth("spin_ns", cpu_ns());
	return unused;
}

int main(void)
{
	const int cpu = sched_getcpu();
	pthread_t thread;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus) == 0);
	truth("cpu", cpu);
	alone();
	sleep_ms(100);
	pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
	pthread_spin_lock(&lock);
	thread = start_thread(spinner, NULL);
	under_lock();
	sleep_ms(20); /* the timer fires while the spinner has the CPU */
	pthread_spin_unlock(&lock);
	join_thread(thread);
	return 0;
}
