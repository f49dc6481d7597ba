/* Waits and syscalls whose kind, count and result are known by construction. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "scenario.h"

static pthread_mutex_t busy_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t pool_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t pool_wakeup = PTHREAD_COND_INITIALIZER;
static int channel[2];

static NOINLINE void never_wake(void)
{
	sleep_ns(3600 * SECOND);
}

static void asleep(char **arguments)
{
	ready();
	never_wake();
}

static void *parked_worker(void *unused)
{
	pthread_mutex_lock(&pool_mutex);
	for (;;)
		pthread_cond_wait(&pool_wakeup, &pool_mutex);
	return NULL;
}

static NOINLINE void *contender(void *unused)
{
	name_thread("contender");
	for (int i = 0; i < 10; i++) {
		pthread_mutex_lock(&busy_mutex);
		spin_ms(8);
		pthread_mutex_unlock(&busy_mutex);
		sleep_ns(100 * US);
	}
	return NULL;
}

static void contend(char **arguments)
{
	pthread_t threads[3];

	for (long i = number(arguments[0]); i > 0; i--)
		start_thread(parked_worker, NULL);
	for (int i = 0; i < 3; i++)
		threads[i] = start_thread(contender, NULL);
	for (int i = 0; i < 3; i++)
		join_thread(threads[i]);
}

static NOINLINE void *lock_bucket(void *bucket)
{
	MUST(pthread_mutex_lock(bucket) == 0);
	return NULL;
}

/* Three locks without names, each waited for at the same line. */
static void contend_on_heap(char **arguments)
{
	pthread_mutex_t *buckets = calloc(3, sizeof(pthread_mutex_t));
	pthread_t threads[3];

	MUST(buckets);
	for (int i = 0; i < 3; i++) {
		pthread_mutex_lock(&buckets[i]);
		threads[i] = start_thread(lock_bucket, &buckets[i]);
		while (__atomic_load_n(&buckets[i].__data.__lock, __ATOMIC_RELAXED) != 2)
			sleep_ms(1);
	}
	sleep_ms(200);
	for (int i = 0; i < 3; i++) {
		pthread_mutex_unlock(&buckets[i]);
		join_thread(threads[i]);
	}
	free(buckets);
}

static void *lock_once(void *unused)
{
	name_thread("waiter");
	pthread_mutex_lock(&busy_mutex);
	return NULL;
}

/* The main thread holds a mutex, for which another waits, until the test says go. */
static void hold_mutex(char **arguments)
{
	pthread_t waiter;

	pthread_mutex_lock(&busy_mutex);
	waiter = start_thread(lock_once, NULL);
	sleep_ms(200);
	ready();
	wait_for_go();
	pthread_mutex_unlock(&busy_mutex);
	join_thread(waiter);
}

static NOINLINE char touch(const volatile char *page)
{
	return *page;
}

/* Faults in a file that is not in memory, each time straight after a read of another. */
static void fault_after_read(char **arguments)
{
	static char block[1 << 16] = "not a hole";
	const int file = open(arguments[0], O_RDWR | O_TMPFILE, 0600);
	const int zero = open("/dev/zero", O_RDONLY);

	MUST(file >= 0 && write(file, block, sizeof(block)) > 0 && fsync(file) == 0);
	for (int i = 0; i < 20; i++) {
		char *pages = mmap(NULL, sizeof(block), PROT_READ, MAP_SHARED, file, 0);

		MUST(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
		MUST(read(zero, block, 1) == 1);
		touch(pages);
		munmap(pages, sizeof(block));
	}
}

static void write_three_bytes(int signal_number)
{
	MUST(write(channel[1], "abc", 3) == 3);
}

/* A read that a signal interrupts, and that succeeds when the kernel restarts it. */
static void restarted_read(char **arguments)
{
	const struct sigaction action = { .sa_handler = write_three_bytes, .sa_flags = SA_RESTART };
	char bytes[8];

	MUST(pipe(channel) == 0 && sigaction(SIGALRM, &action, NULL) == 0);
	ualarm(100000, 0);
	MUST(read(channel[0], bytes, sizeof(bytes)) == 3);
}

static void *make_calls(void *unused)
{
	for (int i = 0; i < 500; i++)
		syscall(SYS_getppid);
	for (int i = 0; i < 70; i++)
		MUST(close(1000) < 0);
	return NULL;
}

/* The same calls in a thread and in a child. None depends on timing, as a join's would. */
static void count_calls(char **arguments)
{
	const pthread_t thread = start_thread(make_calls, NULL);
	pid_t child;

	while (pthread_tryjoin_np(thread, NULL))
		;
	child = fork();
	make_calls(NULL);
	if (child == 0)
		_exit(0);
	reap(child);
}

static void *write_later(void *unused)
{
	spin_ms(30);
	write_three_bytes(0);
	spin_ms(30);
	return NULL;
}

/* Sleeps of 2 and 200 ms, then one wait each of the kinds poll, io, join and child. */
static void each_kind(char **arguments)
{
	pthread_t writer;
	char bytes[8];
	pid_t child;

	sleep_ms(2);
	sleep_ms(200);
	poll(NULL, 0, 30);

	MUST(pipe(channel) == 0);
	writer = start_thread(write_later, NULL);
	MUST(read(channel[0], bytes, sizeof(bytes)) == 3);
	join_thread(writer);

	child = fork();
	if (child == 0) {
		spin_ms(30);
		_exit(0);
	}
	reap(child);
}

/* Reads its input to the end. */
static void drain(char **arguments)
{
	char bytes[4096];

	ready();
	while (read(STDIN_FILENO, bytes, sizeof(bytes)) > 0)
		;
}

static NOINLINE void brief_nap(void)
{
	sleep_ns(300 * US);
}

/* Nothing but sleeps that are too short to be listed. */
static void brief_naps(char **arguments)
{
	for (int i = 0; i < 1000; i++)
		brief_nap();
}

static int sleep_and_end(void *unused)
{
	sleep_ms(50);
	return 0;
}

/* Blocks as in vfork or posix_spawn, for as long as the child sleeps. */
static void slow_vfork(char **arguments)
{
	static char stack[1 << 16] __attribute__((aligned(16)));

	reap(clone(sleep_and_end, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
}

/* One sleep, between two readings of the wall clock. */
static void timed_sleep(char **arguments)
{
	ready();
	truth("before_ns", clock_ns(CLOCK_REALTIME));
	sleep_ms(number(arguments[0]));
	truth("after_ns", clock_ns(CLOCK_REALTIME));
}

SCENARIOS(SCENARIO(asleep), SCENARIO(contend), SCENARIO(hold_mutex), SCENARIO(fault_after_read),
	  SCENARIO(restarted_read), SCENARIO(count_calls), SCENARIO(each_kind),
	  SCENARIO(contend_on_heap), SCENARIO(drain), SCENARIO(brief_naps), SCENARIO(slow_vfork),
	  SCENARIO(timed_sleep))
