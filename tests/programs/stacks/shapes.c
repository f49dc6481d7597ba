/* Spins and sleeps in `work`, below each kind of frame that is hard to unwind. */
#include <alloca.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "workload.h"

static volatile sig_atomic_t handled;
static char other_stack[256 << 10];

static NOINLINE void work(void)
{
	spin_ms(15);
	sleep_ms(3);
}

static NOINLINE void handler(int number)
{
	(void)number;
	work();
	handled = 1;
}

HELPER void spin_until_handled(int flags)
{
	const struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	handled = 0;
	MUST(sigaction(SIGALRM, &action, NULL) == 0);
	ualarm(5000, 0);
	while (!handled)
		continue;
}

static NOINLINE void interrupted(void)
{
	spin_until_handled(0);
}

static NOINLINE void interrupted_to_other_stack(void)
{
	const stack_t stack = { .ss_sp = other_stack, .ss_size = sizeof(other_stack) };

	MUST(sigaltstack(&stack, NULL) == 0);
	spin_until_handled(SA_ONSTACK);
}

static NOINLINE void calls_libraries(void)
{
	static const char *volatile text = "a";
	const int64_t end = cpu_ns() + 100 * MS;

	while (cpu_ns() < end)
		for (int i = 0; i < 1000; i++)
			for (int64_t k = now_ns() % 2; k < 20; k++)
				MUST(strlen(text) == 1);
}

/* On x86 its own address is in rcx, where a system call leaves the address after it. */
static NOINLINE void called_through_register(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t self)
{
	__asm__ volatile("" : : "r"(a), "r"(b), "r"(c), "r"(self));
}

static NOINLINE void calls_through_register(void)
{
	const int64_t end = cpu_ns() + 30 * MS;

	while (cpu_ns() < end)
		for (int i = 0; i < 100000; i++)
			called_through_register(0, 0, 0, (uintptr_t)called_through_register);
}

static NOINLINE int large_frame(void)
{
	volatile char array[1 << 20];

	array[0] = 0;
	work();
	return array[0];
}

static NOINLINE int realigned(size_t size)
{
	volatile char aligned[64] __attribute__((aligned(64)));
	volatile char *extra = alloca(size);

	aligned[0] = extra[0] = 0;
	work();
	return aligned[0] + extra[0];
}

static NOINLINE __attribute__((noreturn)) void never_returns(void)
{
	work();
	pthread_exit(NULL);
}

static NOINLINE void *ends_in_call(void *unused)
{
	(void)unused;
	never_returns();
}

#ifdef __GLIBC__
static NOINLINE void coroutine(void)
{
	work();
}

static NOINLINE void runs_coroutine(void)
{
	static char stack[64 << 10];
	ucontext_t caller, callee;

	MUST(getcontext(&callee) == 0);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	callee.uc_link = &caller;
	makecontext(&callee, coroutine, 0);
	MUST(swapcontext(&caller, &callee) == 0);
}
#endif

/* The parent waits inside vfork, with its return address in a register. */
static NOINLINE void waits_in_vfork(void)
{
	pid_t child = vfork(); /* NOLINT */

	if (!child) {
		sleep_ms(5); /* NOLINT */
		_exit(0);
	}
	MUST(waitpid(child, NULL, 0) == child);
}

int main(int argc, char **argv)
{
	(void)argv;
	interrupted_to_other_stack();
	interrupted();
	calls_libraries();
	calls_through_register();
	large_frame();
	realigned((size_t)argc * 100);
	join_thread(start_thread(ends_in_call, NULL));
#ifdef __GLIBC__
	runs_coroutine();
#endif
	waits_in_vfork();
	return 0;
}
