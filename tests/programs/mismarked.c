/* Uses mstx badly, in each way that must not harm it. */
#include <mstx/ms_tools_ext.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/time.h>

#include "scenario.h"

#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

static void begin(void)
{
	ready();
	wait_for_go();
}

static void texts(char **arguments)
{
	static char endless[100000];
	char *pages =
		mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)arguments;
	MUST(pages != MAP_FAILED && munmap(pages + PAGE, PAGE) == 0);
	memset(pages, 'u', PAGE);
	memset(endless, 'l', sizeof(endless) - 1);
	begin();
	errno = EDOM;
	mstxMarkA(NULL, NULL);
	mstxRangeEnd(mstxRangeStartA(NULL, NULL));
	mstxMarkA(pages + PAGE - 5, NULL);
	mstxMarkA(endless, NULL);
	mstxMarkA("bad \xff byte", NULL);
	mstxMarkA("", NULL);
	mstxRangeEnd(mstxRangeStartA("\x1b[2J<b>=1+1\n\"", NULL));
	mstxGetToolId(NULL);
	MUST(errno == EDOM);
}

static void handles(char **arguments)
{
	mstxDomainHandle_t domain;
	mstxRangeId id;

	(void)arguments;
	begin();
	id = mstxRangeStartA("ended twice", NULL);
	mstxRangeEnd(id);
	mstxRangeEnd(id);
	mstxRangeEnd(0x123456789);
	domain = mstxDomainCreateA("brief");
	mstxDomainMarkA(domain, "in time", NULL);
	mstxDomainDestroy(domain);
	mstxDomainMarkA(domain, "too late", NULL);
	mstxDomainRangeEnd(domain, mstxDomainRangeStartA(domain, "too late", NULL));
	mstxDomainMarkA((mstxDomainHandle_t)8, "in no domain", NULL);
	MUST(!mstxMemHeapRegister(NULL, NULL));
	mstxMemRegionsRegister(NULL, NULL);
	mstxMemRegionsUnregister(NULL, NULL);
	mstxMemHeapUnregister(NULL, (mstxMemHeapHandle_t)8);
	mstxRangeStartA("left open", NULL);
}

static void fork_and_exec(char **arguments)
{
	mstxRangeId id;
	pid_t child;

	(void)arguments;
	begin();
	id = mstxRangeStartA("across fork", NULL);
	child = fork();
	if (child == 0) {
		mstxRangeEnd(id);
		mstxMarkA("in child", NULL);
		_exit(0);
	}
	truth("child", child);
	reap(child);
	mstxRangeEnd(id);
	mstxRangeStartA("across exec", NULL);
	execl("/proc/self/exe", "mismarked", "after_exec", NULL);
	MUST(0);
}

static void after_exec(char **arguments)
{
	(void)arguments;
	mstxRangeEnd(mstxRangeStartA("after exec", NULL));
}

static volatile sig_atomic_t signals;

static void mark_signal(int signal_number)
{
	(void)signal_number;
	/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c) */
	mstxRangeEnd(mstxRangeStartA("in handler", NULL));
	signals++;
}

/* The thread does little but mark, so that is what most signals interrupt. */
static void in_handler(char **arguments)
{
	struct itimerval timer = { { 0, 200 }, { 0, 200 } };
	long ranges = 0;

	(void)arguments;
	begin();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = mark_signal, .sa_flags = SA_RESTART },
		  NULL);
	MUST(setitimer(ITIMER_REAL, &timer, NULL) == 0);
	for (; signals < 20 || (signals < 200 && ranges < 30000); ranges++)
		mstxRangeEnd(mstxRangeStartA("interrupted", NULL));
	signal(SIGALRM, SIG_IGN);
	truth("signals", signals);
	truth("ranges", ranges);
}

static void killed(char **arguments)
{
	(void)arguments;
	begin();
	mstxRangeStartA("fatal", NULL);
	for (int i = 0; i < 1000; i++)
		mstxMarkA("last words", NULL);
	raise(SIGKILL);
}

/* Writes noise over the memory that it shares with its own collector, as a wild pointer might. */
static void scribble(char **arguments)
{
	const char *address = getenv("UNSPOOL_MARKS");
	unsigned int seed = (unsigned int)number(arguments[0]);
	uint32_t *words;

	MUST(address);
	words = shmat((int)strtol(address, NULL, 16), NULL, 0);
	MUST(words != MAP_FAILED);
	mstxMarkA("before", NULL);
	begin();
	for (int round = 0; round < 50; round++) {
		for (int i = 0; i < 200; i++)
			mstxRangeEnd(mstxRangeStartA("amid noise", NULL));
		for (int i = 0; i < 2000; i++)
			words[rand_r(&seed) % 40000] = (uint32_t)rand_r(&seed) >> i % 32;
		sleep_ms(2);
	}
}

SCENARIOS(SCENARIO(texts), SCENARIO(handles), SCENARIO(fork_and_exec), SCENARIO(after_exec),
	  SCENARIO(in_handler), SCENARIO(killed), SCENARIO(scribble))
