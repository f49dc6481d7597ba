/* A loop that is healthy until a letter on its input plants an incident. It prints "done" after
 * each. */
#include <mstx/ms_tools_ext.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/mman.h>

#include "scenario.h"

static int64_t incident_ms;
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t index_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t held;

static NOINLINE void rebuild_index(void)
{
	for (const int64_t end = cpu_ns() + incident_ms * MS; cpu_ns() < end;)
		burn(1000000);
}

static NOINLINE void flush_journal(void)
{
	sleep_ms(incident_ms);
}

static NOINLINE void *hold_journal(void *unused)
{
	name_thread("flusher");
	pthread_mutex_lock(&journal_lock);
	sem_post(&held);
	flush_journal();
	pthread_mutex_unlock(&journal_lock);
	return unused;
}

static NOINLINE void append_entry(void)
{
	const pthread_t flusher = start_thread(hold_journal, NULL);

	sem_wait(&held);
	pthread_mutex_lock(&journal_lock);
	pthread_mutex_unlock(&journal_lock);
	join_thread(flusher);
}

static void *take_both(void *is_reversed)
{
	static int arrived;

	name_thread(is_reversed ? "indexer" : "journalist");
	pthread_mutex_lock(is_reversed ? &index_lock : &journal_lock);
	__atomic_add_fetch(&arrived, 1, __ATOMIC_SEQ_CST);
	while (__atomic_load_n(&arrived, __ATOMIC_SEQ_CST) < 2)
		sleep_ms(1);
	pthread_mutex_lock(is_reversed ? &journal_lock : &index_lock);
	return NULL;
}

/* A child takes this thread's only CPU, and wakes it. */
static void be_crowded_out(void)
{
	const struct sched_param priority = { .sched_priority = 1 };
	int ends[2];
	char byte = 0;
	pid_t child;

	stay_on_this_cpu();
	MUST(pipe(ends) == 0);
	child = fork();
	if (child == 0) {
		name_thread("bully");
		MUST(sched_setscheduler(0, SCHED_FIFO, &priority) == 0);
		MUST(write(ends[1], &byte, 1) == 1);
		spin_ms(incident_ms);
		/* It must still be there when its victim runs. */
		sleep_ms(50);
		_exit(0);
	}
	MUST(read(ends[0], &byte, 1) == 1);
	reap(child);
}

static NOINLINE void handle(char letter)
{
	const mstxRangeId range =
		mstxRangeStartA(letter == 'r' ? "request:slow" : "request:usual", NULL);

	if (letter == 's')
		rebuild_index();
	else if (letter == 'r')
		flush_journal();
	else if (letter == 'l')
		append_entry();
	else if (letter == 'q')
		be_crowded_out();
	for (int i = 0; letter == 'd' && i < 2; i++)
		start_thread(take_both, i ? &held : NULL);
	mstxRangeEnd(range);
}

/* serve MS: each incident lasts that long. */
static void serve(char **arguments)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	incident_ms = number(arguments[0]);
	sem_init(&held, 0, 0);
	ready();
	for (char letter = 0; poll(&input, 1, 10) < 1 || read(STDIN_FILENO, &letter, 1) == 1;
	     letter = 0) {
		handle(letter);
		if (letter) {
			puts("done");
			fflush(stdout);
		}
	}
}

/* titled TITLE...: a child for each, which takes it as its title. */
static void titled(char **arguments)
{
	char *const room = arguments[-2];
	char **last = arguments;

	while (last[1])
		last++;
	for (char **title = arguments; *title; title++) {
		if (fork() == 0) {
			const char *own = strdup(*title);

			memset(room, 0, *last + strlen(*last) - room);
			memcpy(room, own, strlen(own) + 1);
			sleep_ms(1500);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

/* Touches a megabyte each tenth of a second, for 4 s. */
static void grow(size_t at_once, int kept_rounds)
{
	enum {
		MEGABYTE = 1 << 20,
		ROUNDS = 40
	};
	const size_t size = (at_once + ROUNDS) * MEGABYTE;
	char *memory = mmap(NULL, size, PROT_WRITE | PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int64_t start = now_ns();

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (int round = 0; round < ROUNDS; round++) {
		if (kept_rounds)
			memset(memory + (size_t)(round % kept_rounds) * MEGABYTE, 1, MEGABYTE);
		if (kept_rounds && round % kept_rounds == kept_rounds - 1 && round < ROUNDS - 1)
			madvise(memory, size, MADV_DONTNEED);
		if (round == ROUNDS / 2)
			memset(memory, 1, at_once * MEGABYTE);
		sleep_ns(start + (round + 1) * 100 * MS - now_ns());
	}
}

/* One child leaks 10 MiB a second, one frees what it takes, and one takes much at once. */
static void memory(char **unused)
{
	static const char *const names[] = { "leaky", "collected", "stepped" };

	for (int i = 0; i < 3; i++) {
		if (fork() == 0) {
			name_thread(names[i]);
			grow(i == 2 ? 24 : 0, (int[]){ 1000, 8, 0 }[i]);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		;
}

SCENARIOS(SCENARIO(serve), SCENARIO(titled), SCENARIO(memory))
