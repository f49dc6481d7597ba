/* Each scenario has waits whose cause, or whose idleness, is known by construction. */
#include <poll.h>
#include <semaphore.h>
#include <stdbool.h>

#include "scenario.h"

#define MAX_THREADS 8192

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t threads[MAX_THREADS];
static long numbers[MAX_THREADS];

static void start_threads(void *(*function)(void *), long count)
{
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 18);
	for (long i = 0; i < count; i++) {
		numbers[i] = i;
		MUST(pthread_create(&threads[i], &small, function, &numbers[i]) == 0);
	}
}

static void join_threads(long count)
{
	for (long i = 0; i < count; i++)
		join_thread(threads[i]);
}

static NOINLINE void *serve(void *unused)
{
	name_thread("worker");
	for (;;) {
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
		sleep_ms(5);
	}
	return unused;
}

static NOINLINE void rotate_logs(void)
{
	pthread_mutex_lock(&lock);
	truth("taken_ns", clock_ns(CLOCK_REALTIME));
	sleep_ms(400);
	pthread_mutex_unlock(&lock);
}

static NOINLINE void *tick(void *unused)
{
	for (;;)
		sleep_ms(500);
	return unused;
}

/* Usage: convoy WORKERS. They hold the lock for no time, and the main thread holds it once. */
static void convoy(char **arguments)
{
	start_thread(tick, NULL);
	start_threads(serve, number(arguments[0]));
	sleep_ms(700);
	rotate_logs();
	sleep_ms(200);
}

static NOINLINE void compress(void)
{
	burn(4000000);
}

static NOINLINE void parse(void)
{
	burn(1000000);
}

static NOINLINE void *store(void *unused)
{
	for (int i = 0; i < 100; i++) {
		parse();
		pthread_mutex_lock(&lock);
		compress();
		pthread_mutex_unlock(&lock);
		sleep_ns(100 * US);
	}
	return unused;
}

/* Each critical section is shorter than the time between two samples. */
static void short_sections(char **arguments)
{
	(void)arguments;
	start_threads(store, 3);
	join_threads(3);
}

static NOINLINE void *keep_lock(void *unused)
{
	pthread_mutex_lock(&lock);
	sleep_ms(60000);
	return unused;
}

static void on_signal(int number)
{
	(void)number;
}

/* The waiter is woken by signals and by the end of its process, but never by a release. */
static void never_released(char **arguments)
{
	pthread_t waiter;

	(void)arguments;
	signal(SIGUSR1, on_signal);
	start_thread(keep_lock, NULL);
	while (pthread_mutex_trylock(&lock) == 0) {
		pthread_mutex_unlock(&lock);
		sleep_ms(5);
	}
	waiter = start_thread(serve, NULL);
	for (int i = 0; i < 3; i++) {
		sleep_ms(100);
		pthread_kill(waiter, SIGUSR1);
	}
	sleep_ms(100);
}

static NOINLINE void wait_for_event(int ms)
{
	poll(NULL, 0, ms);
}

static NOINLINE void wait_for_latch(int ms)
{
	wait_for_event(ms);
}

static NOINLINE void wait_for_row(void)
{
	for (int i = 0; i < 8; i++)
		wait_for_latch(50);
}

static NOINLINE void debit(void)
{
	wait_for_row();
}

static NOINLINE void credit(void)
{
	wait_for_row();
}

static NOINLINE void daemon_main(void)
{
	wait_for_latch(1000);
}

/* One process is idle and four are not, all through the same two functions. */
static void shared_helper(char **arguments)
{
	(void)arguments;
	for (int i = 0; i < 5; i++) {
		if (fork())
			continue;
		if (i) {
			debit();
			credit();
		} else {
			daemon_main();
		}
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

static NOINLINE void *park(void *unused)
{
	pause();
	return unused;
}

/* Two processes exchange a byte every 5 ms, beside idle threads. */
static void ping_pong(char **arguments)
{
	int there[2], back[2];
	char byte = 0;
	pid_t child;

	(void)arguments;
	MUST(pipe(there) == 0 && pipe(back) == 0);
	child = fork();
	start_threads(park, 2);
	for (int i = 0; i < 200; i++) {
		if (child) {
			MUST(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1);
			sleep_ms(5);
		} else {
			MUST(read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1);
		}
	}
	if (!child)
		_exit(0);
	reap(child);
}

static NOINLINE void solve(void)
{
	spin_ms(400);
}

static void polling_launcher(char **arguments)
{
	const pid_t child = fork();

	(void)arguments;
	if (!child) {
		solve();
		_exit(0);
	}
	while (waitpid(child, NULL, WNOHANG) == 0)
		sleep_ms(30);
}

static sem_t turns[MAX_THREADS + 1];

static NOINLINE void *pass_on(void *number)
{
	const long own = *(long *)number;

	sem_wait(&turns[own]);
	sem_post(&turns[own + 1]);
	return NULL;
}

static NOINLINE void load_index(void)
{
	sleep_ms(300);
}

/* Usage: chain THREADS. Each waits for the one before it, and the first for the main thread. */
static void chain(char **arguments)
{
	const long count = number(arguments[0]);

	for (long i = 0; i <= count; i++)
		sem_init(&turns[i], 0, 0);
	start_threads(pass_on, count);
	load_index();
	sem_post(&turns[0]);
	join_threads(count);
}

static sem_t jobs;

static NOINLINE void *take_jobs(void *unused)
{
	for (;;)
		sem_wait(&jobs);
	return unused;
}

static NOINLINE void decode_request(void)
{
	spin_ms(2);
}

/* Usage: dispatcher PAUSE_MS. It feeds three workers that have next to nothing to do. */
static void dispatcher(char **arguments)
{
	sem_init(&jobs, 0, 0);
	start_threads(take_jobs, 3);
	ready();
	for (;;) {
		decode_request();
		sem_post(&jobs);
		if (number(arguments[0]))
			sleep_ms(number(arguments[0]));
	}
}

static NOINLINE void rebuild_table(void)
{
	spin_ms(200);
}

static NOINLINE void handle_event(void)
{
	burn(200000);
}

/* A loop that always has work, so that it polls and never blocks. It stalls once. */
static void saturated_loop(char **arguments)
{
	const int64_t start = cpu_ns();
	struct pollfd nothing[64];
	bool has_stalled = false;

	(void)arguments;
	for (int i = 0; i < 64; i++)
		nothing[i] = (struct pollfd){ .fd = STDOUT_FILENO };
	while (cpu_ns() - start < SECOND) {
		for (int i = 0; i < 50; i++)
			poll(nothing, 64, 0);
		handle_event();
		if (!has_stalled && cpu_ns() - start > 400 * MS) {
			rebuild_table();
			has_stalled = true;
		}
	}
}

/* A loop that is mostly idle, so that its one stall has most of the CPU time. */
static void idle_loop(char **arguments)
{
	(void)arguments;
	for (int i = 0; i < 100; i++) {
		wait_for_event(2);
		if (i == 50)
			rebuild_table();
	}
}

static sem_t asked, answered;

static void *hog_cpu(void *unused)
{
	for (;;)
		burn(100000);
	return unused;
}

static void *answer(void *unused)
{
	while (sem_wait(&asked) == 0) {
		spin_ms(15);
		sleep_ms(15);
		sem_post(&answered);
	}
	return unused;
}

static NOINLINE void ask_helper(void)
{
	sem_post(&asked);
	sem_wait(&answered);
}

static NOINLINE void handle_query(void)
{
	spin_ms(5);
	ask_helper();
}

/* A loop waits for a helper, which shares its CPU with as many rivals as the argument says. */
static void queued_helper(char **arguments)
{
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	stay_on_this_cpu();
	start_threads(hog_cpu, number(arguments[0]));
	start_thread(answer, NULL);
	for (int i = 0; i < 10; i++) {
		wait_for_event(2);
		handle_query();
	}
}

SCENARIOS(SCENARIO(convoy), SCENARIO(short_sections), SCENARIO(never_released),
	  SCENARIO(shared_helper), SCENARIO(ping_pong), SCENARIO(polling_launcher), SCENARIO(chain),
	  SCENARIO(dispatcher), SCENARIO(saturated_loop), SCENARIO(idle_loop),
	  SCENARIO(queued_helper))
