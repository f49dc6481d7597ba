/* Each scenario has the fault that one of the advisor's rules finds, unless "mended" follows it. */
#include <fcntl.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "scenario.h"

#define MAX_TEAM 1024

static bool mended;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;

static void read_variant(char **arguments)
{
	mended = arguments[0] && strcmp(arguments[0], "mended") == 0;
}

static int cpu_count(void)
{
	cpu_set_t set;

	MUST(sched_getaffinity(0, sizeof(set), &set) == 0);
	return CPU_COUNT(&set);
}

/* Each member gets its number. */
static void run_team(void *(*member)(void *), long size)
{
	static pthread_t team[MAX_TEAM];
	static long numbers[MAX_TEAM];

	for (long i = 0; i < size; i++) {
		numbers[i] = i;
		team[i] = start_thread(member, &numbers[i]);
	}
	for (long i = 0; i < size; i++)
		join_thread(team[i]);
}

static NOINLINE void compute(int64_t ms)
{
	spin_ms(ms);
}

static NOINLINE void *even_member(void *number)
{
	compute(150);
	return number;
}

static NOINLINE void *tidy_member(void *number)
{
	for (int piece = 0; piece < 30; piece++) {
		compute(8);
		pthread_mutex_lock(&table_lock);
		pthread_mutex_unlock(&table_lock);
	}
	return number;
}

static void well_behaved(char **arguments)
{
	read_variant(arguments);
	run_team(tidy_member, 2);
}

static NOINLINE void update_table(void)
{
	if (mended)
		spin_ms(5);
	pthread_mutex_lock(&table_lock);
	if (!mended)
		spin_ms(5);
	pthread_mutex_unlock(&table_lock);
}

static NOINLINE void *updater(void *number)
{
	for (int i = 0; i < 20; i++)
		update_table();
	return number;
}

static void lock_contention(char **arguments)
{
	read_variant(arguments);
	run_team(updater, 2);
}

static NOINLINE void *take_both(void *number)
{
	const bool reversed = *(long *)number && !mended;

	pthread_mutex_lock(reversed ? &index_lock : &table_lock);
	sleep_ms(100);
	pthread_mutex_lock(reversed ? &table_lock : &index_lock);
	pthread_mutex_unlock(&index_lock);
	pthread_mutex_unlock(&table_lock);
	return number;
}

/* It says "ready" once it is stuck or done, and ends with its input. */
static void deadlock(char **arguments)
{
	static long numbers[] = { 0, 1 };

	read_variant(arguments);
	start_thread(take_both, &numbers[0]);
	start_thread(take_both, &numbers[1]);
	sleep_ms(400);
	ready();
	wait_for_go();
}

static NOINLINE void prepare_input(int64_t ms)
{
	spin_ms(ms);
}

static NOINLINE void *preparing_member(void *number)
{
	prepare_input(mended ? 100 : 0);
	compute(100);
	return number;
}

static void serial_phase(char **arguments)
{
	read_variant(arguments);
	prepare_input(mended ? 0 : 200);
	run_team(preparing_member, 2);
}

static NOINLINE void *uneven_member(void *number)
{
	compute(mended ? 160 : *(long *)number ? 40 : 280);
	return number;
}

static void load_imbalance(char **arguments)
{
	read_variant(arguments);
	run_team(uneven_member, 2);
}

static NOINLINE void *brief_member(void *number)
{
	compute(40);
	return number;
}

static void oversubscription(char **arguments)
{
	const long size = 6L * cpu_count();

	read_variant(arguments);
	run_team(brief_member, mended ? cpu_count() : size < MAX_TEAM ? size : MAX_TEAM);
}

static NOINLINE void *bound_member(void *number)
{
	move_to_nth_cpu(mended ? (int)*(long *)number : 0);
	compute(120);
	return number;
}

static void bad_binding(char **arguments)
{
	read_variant(arguments);
	run_team(bound_member, 2);
}

static void cpu_quota(char **arguments)
{
	read_variant(arguments);
	run_team(even_member, 2);
}

static NOINLINE void migrations(char **arguments)
{
	cpu_set_t all;

	read_variant(arguments);
	MUST(sched_getaffinity(0, sizeof(all), &all) == 0);
	for (int i = 0; i < 200; i++) {
		if (!mended) {
			MUST(sched_setaffinity(0, sizeof(all), &all) == 0);
			move_to_nth_cpu(i);
		}
		spin_ns(400 * US);
	}
}

static pthread_spinlock_t spin_lock;
static atomic_bool finished;
static sem_t finish;

static NOINLINE void *await_result(void *unused)
{
	if (mended)
		sem_wait(&finish);
	else
		pthread_spin_lock(&spin_lock);
	return unused;
}

static void spinning(char **arguments)
{
	pthread_t waiter;

	read_variant(arguments);
	sem_init(&finish, 0, 0);
	pthread_spin_init(&spin_lock, 0);
	pthread_spin_lock(&spin_lock);
	waiter = start_thread(await_result, NULL);
	compute(200);
	pthread_spin_unlock(&spin_lock);
	sem_post(&finish);
	join_thread(waiter);
}

static NOINLINE void *poll_flag(void *unused)
{
	if (mended)
		sem_wait(&finish);
	for (int polls = 0; !mended && (!finished || polls < 100); polls++)
		sleep_ns(500 * US);
	return unused;
}

static void sleep_polling(char **arguments)
{
	pthread_t poller;

	read_variant(arguments);
	sem_init(&finish, 0, 0);
	poller = start_thread(poll_flag, NULL);
	compute(50);
	finished = true;
	sem_post(&finish);
	join_thread(poller);
}

/* Both forms read for the same time. */
static NOINLINE void small_io(char **arguments)
{
	static char buffer[1 << 18];
	const int fd = open("/dev/zero", O_RDONLY);
	const int64_t end = cpu_ns() + 250 * MS;

	read_variant(arguments);
	while (cpu_ns() < end)
		for (int i = 0; i < 500; i++)
			MUST(read(fd, buffer, mended ? sizeof(buffer) : 8) > 0);
}

static NOINLINE void slow_io(char **arguments)
{
	static const char record[4096] = "record";
	const int fd = open("journal", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	read_variant(arguments);
	/* Long enough to matter, however fast the disk is and however busy the CPUs are. */
	for (int64_t i = 0, start = now_ns();
	     i < 150 || (!mended && cpu_ns() < 150 * MS && now_ns() - start < 2 * SECOND); i++) {
		MUST(write(fd, record, sizeof(record)) > 0);
		if (!mended)
			MUST(fsync(fd) == 0);
	}
	MUST(unlink("journal") == 0);
}

static NOINLINE void page_faults(char **arguments)
{
	const size_t size = 1 << 20;
	const long page = sysconf(_SC_PAGESIZE);
	volatile char *buffer = NULL;

	read_variant(arguments);
	for (long round = 0; round < 60000 * page / (long)size; round++) {
		if (buffer && !mended)
			munmap((void *)buffer, size);
		if (!buffer || !mended)
			buffer = mmap(NULL, size, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		for (size_t at = 0; at < size; at += page)
			buffer[at] = 1;
	}
}

static NOINLINE void *serve_request(void *unused)
{
	burn(20000);
	return unused;
}

static NOINLINE void thread_churn(char **arguments)
{
	read_variant(arguments);
	for (int i = 0; i < 200; i++) {
		if (mended)
			serve_request(NULL);
		else
			join_thread(start_thread(serve_request, NULL));
	}
}

static NOINLINE void find_duplicates(void)
{
	spin_ms(mended ? 60 : 400);
}

static NOINLINE void hot_function(char **arguments)
{
	read_variant(arguments);
	prepare_input(60);
	find_duplicates();
	compute(60);
}

static sem_t task_ready, task_done;

static long task_count(void)
{
	return mended ? 10 : 3000;
}

static NOINLINE void *run_tasks(void *unused)
{
	for (long i = 0; i < task_count(); i++) {
		sem_wait(&task_ready);
		burn(2400000 / task_count());
		sem_post(&task_done);
	}
	return unused;
}

/* On one CPU, each hand-over is a switch. */
static void tiny_tasks(char **arguments)
{
	pthread_t worker;

	read_variant(arguments);
	stay_on_this_cpu();
	sem_init(&task_ready, 0, 0);
	sem_init(&task_done, 0, 0);
	worker = start_thread(run_tasks, NULL);
	for (long i = 0; i < task_count(); i++) {
		sem_post(&task_ready);
		sem_wait(&task_done);
	}
	join_thread(worker);
}

SCENARIOS(SCENARIO(well_behaved), SCENARIO(lock_contention), SCENARIO(deadlock),
	  SCENARIO(serial_phase), SCENARIO(load_imbalance), SCENARIO(oversubscription),
	  SCENARIO(bad_binding), SCENARIO(cpu_quota), SCENARIO(migrations), SCENARIO(spinning),
	  SCENARIO(sleep_polling), SCENARIO(small_io), SCENARIO(slow_io), SCENARIO(page_faults),
	  SCENARIO(thread_churn), SCENARIO(hot_function), SCENARIO(tiny_tasks))
