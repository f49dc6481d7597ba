/* Locks of every maker, for glibc and musl alike: contended, idle, and in a cycle. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "scenario.h"

#define ROUNDS 5
#define HOLD_MS 20
#define WORKERS 3

static pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t catalogue = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t work_came = PTHREAD_COND_INITIALIZER;
static pthread_mutex_t pair[2];
static volatile int is_over, state = 2;

static void run_threads(void *(*function)(void *), int count, void (*meanwhile)(void))
{
	pthread_t threads[WORKERS];

	for (long i = 0; i < count; i++)
		threads[i] = start_thread(function, (void *)i);
	if (meanwhile)
		meanwhile();
	for (int i = 0; i < count; i++)
		join_thread(threads[i]);
}

static void run_processes(void (*function)(long), int count)
{
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			function(i);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

static NOINLINE void hold(void)
{
	sleep_ms(HOLD_MS);
}

static NOINLINE void *update(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_mutex_lock(&ledger);
		hold();
		pthread_mutex_unlock(&ledger);
		sleep_ms(1);
	}
	return unused;
}

static NOINLINE void *rewrite(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		pthread_rwlock_wrlock(&catalogue);
		hold();
		pthread_rwlock_unlock(&catalogue);
		sleep_ms(1);
	}
	return unused;
}

static void contend(char **arguments)
{
	run_threads(update, WORKERS, NULL);
	run_threads(rewrite, WORKERS, NULL);
}

static NOINLINE void *print(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		flockfile(stderr);
		hold();
		funlockfile(stderr);
		sleep_ms(1);
	}
	return unused;
}

static void contend_in_libc(char **arguments)
{
	run_threads(print, WORKERS, NULL);
}

static NOINLINE void *await_work(void *unused)
{
	pthread_mutex_lock(&ledger);
	while (!is_over)
		pthread_cond_wait(&work_came, &ledger);
	pthread_mutex_unlock(&ledger);
	return unused;
}

static void close_pool(void)
{
	sleep_ms(300);
	pthread_mutex_lock(&ledger);
	is_over = 1;
	pthread_mutex_unlock(&ledger);
	pthread_cond_broadcast(&work_came);
}

static void idle_pool(char **arguments)
{
	run_threads(await_work, WORKERS, close_pool);
}

/* A futex that holds what a contended mutex would. */
static NOINLINE void *await_state(void *unused)
{
	while (state == 2)
		syscall(SYS_futex, &state, 128, 2, NULL);
	return unused;
}

static void change_state(void)
{
	sleep_ms(300);
	state = 3;
	syscall(SYS_futex, &state, 129, WORKERS);
}

static void holds_two(char **arguments)
{
	run_threads(await_state, WORKERS, change_state);
}

static NOINLINE void cross(pthread_mutex_t *mutexes, long first)
{
	pthread_mutex_lock(&mutexes[first]);
	sleep_ms(200);
	pthread_mutex_lock(&mutexes[!first]);
}

static void *cross_pair(void *first)
{
	cross(pair, (long)first);
	return NULL;
}

static void cycle(char **arguments)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	if (!strcmp(arguments[0], "checked"))
		pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_ERRORCHECK);
	pthread_mutex_init(&pair[0], &kind);
	pthread_mutex_init(&pair[1], &kind);
	run_threads(cross_pair, 2, NULL);
}

static NOINLINE void *cross_streams(void *first)
{
	flockfile(first ? stdin : stderr);
	sleep_ms(200);
	flockfile(first ? stderr : stdin);
	return NULL;
}

static void cycle_in_libc(char **arguments)
{
	run_threads(cross_streams, 2, NULL);
}

static int memory;

/* Each process has them at another address. */
static pthread_mutex_t *map_mutexes(long process)
{
	char *mapped =
		mmap(NULL, (process + 1) << 20, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);

	MUST(mapped != MAP_FAILED);
	return (pthread_mutex_t *)mapped;
}

static void share_mutexes(void)
{
	pthread_mutexattr_t shared;
	pthread_mutex_t *mutexes;

	memory = memfd_create("mutexes", 0);
	MUST(ftruncate(memory, 4096) == 0);
	mutexes = map_mutexes(0);
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&mutexes[0], &shared);
	pthread_mutex_init(&mutexes[1], &shared);
}

static NOINLINE void store(long process)
{
	pthread_mutex_t *mutex = map_mutexes(process) + 1;

	for (int i = 0; i < ROUNDS; i++) {
		pthread_mutex_lock(mutex);
		hold();
		pthread_mutex_unlock(mutex);
		sleep_ms(1);
	}
}

static void contend_shared(char **arguments)
{
	share_mutexes();
	run_processes(store, WORKERS);
}

static void cross_shared(long process)
{
	cross(map_mutexes(process), process);
}

static void cycle_shared(char **arguments)
{
	share_mutexes();
	run_processes(cross_shared, 2);
}

static const char *file_call;

static NOINLINE int lock_file(const char *path)
{
	const int fd = open(path, O_RDWR | O_CREAT, 0600);
	const int command = strcmp(file_call, "ofd") ? F_SETLKW : F_OFD_SETLKW;

	if (!strcmp(file_call, "flock"))
		MUST(flock(fd, LOCK_EX) == 0);
	else
		MUST(fcntl(fd, command, &(struct flock){ .l_type = F_WRLCK }) == 0);
	return fd;
}

static NOINLINE void rotate(long process)
{
	for (int i = 0; i < ROUNDS; i++) {
		const int fd = lock_file("a.lock");

		hold();
		close(fd);
		sleep_ms(1);
	}
}

static void contend_file(char **arguments)
{
	file_call = arguments[0];
	run_processes(rotate, WORKERS);
}

static NOINLINE void cross_files(long process)
{
	lock_file(process ? "a.lock" : "b.lock");
	sleep_ms(200);
	lock_file(process ? "b.lock" : "a.lock");
}

static void cycle_file(char **arguments)
{
	file_call = arguments[0];
	run_processes(cross_files, 2);
}

SCENARIOS(SCENARIO(contend), SCENARIO(contend_in_libc), SCENARIO(idle_pool), SCENARIO(holds_two),
	  SCENARIO(cycle), SCENARIO(cycle_in_libc), SCENARIO(contend_shared),
	  SCENARIO(cycle_shared), SCENARIO(contend_file), SCENARIO(cycle_file))
