/* Functions to probe, called a known number of times. The first argument picks a scenario. */
#include <dlfcn.h>
#include <setjmp.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "workload.h"

static jmp_buf escape;

static volatile int sink;

NOINLINE void tiny(void)
{
	sink++;
}

NOINLINE void nap(void)
{
	sleep_ms(10);
}

/* Leaves by a jump into libc, so only a return probe sees its end. */
TAIL_CALLING int nap_by_tail_call(void)
{
	return usleep(10000);
}

TAIL_CALLING void hand_on_to_nap(void)
{
	sink++;
	nap();
}

TAIL_CALLING void nothing(void)
{
}

NOINLINE int recurse(int depth)
{
	return depth > 1 ? recurse(depth - 1) + sink : 0;
}

NOINLINE void maybe_escape(int escapes)
{
	if (escapes)
		longjmp(escape, 1);
	sleep_ms(5);
}

#ifdef __x86_64__
__asm__(".text\n.globl tiny_locked, count_down\n"
	".type tiny_locked, @function\n"
	"tiny_locked: lock incl (%rdi); ret\n"
	".size tiny_locked, . - tiny_locked\n"
	".type count_down, @function\n"
	"count_down: dec %edi; jnz count_down; ret\n"
	".size count_down, . - count_down");
#else
__asm__(".text\n.globl tiny_locked, count_down\n"
	".type tiny_locked, @function\n"
	"tiny_locked: ldxr w1, [x0]; clrex; ret\n"
	".size tiny_locked, . - tiny_locked\n"
	".type count_down, @function\n"
	"count_down: subs w0, w0, 1; b.ne count_down; ret\n"
	".size count_down, . - count_down");
#endif
void tiny_locked(volatile int *counter);
void count_down(int from);

static void *call_tiny(void *unused)
{
	for (int i = 0; i < 250; i++)
		tiny();
	return unused;
}

static void count(void)
{
	pthread_t threads[4];
	int64_t start_ns;

	for (int i = 0; i < 4; i++)
		threads[i] = start_thread(call_tiny, NULL);
	for (int i = 0; i < 4; i++)
		join_thread(threads[i]);
	start_ns = now_ns();
	for (int i = 0; i < 3; i++) {
		hand_on_to_nap();
		nap_by_tail_call();
		nothing();
		count_down(7);
		tiny_locked(&sink);
	}
	truth("naps_ns", now_ns() - start_ns);
	recurse(100);
}

static void jump(void)
{
	int64_t start_ns;

	for (volatile int i = 0; i < 3; i++) {
		if (!setjmp(escape))
			maybe_escape(1);
	}
	sleep_ms(100);
	start_ns = now_ns();
	maybe_escape(0);
	maybe_escape(0);
	truth("returning_ns", now_ns() - start_ns);
}

static void wait_briefly(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
	const struct timespec past = { 0 };

	pthread_mutex_lock(&mutex);
	for (int i = 0; i < 5; i++)
		pthread_cond_timedwait(&condition, &mutex, &past);
	join_thread(start_thread(call_tiny, NULL));
}

#ifdef WITH_FORK
static void in_child(void)
{
	pid_t child = fork();

	if (!child) {
		call_tiny(NULL);
		_exit(0);
	}
	truth("child", child);
	MUST(waitpid(child, NULL, 0) == child);
}
#endif

#ifdef WITH_DLOPEN
static void load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*function)(void);

	MUST(library);
	function = (void (*)(void))dlsym(library, "tiny");
	MUST(function && function != tiny && dlsym(RTLD_NEXT, "puts"));
	for (int i = 0; i < 100; i++)
		function();
}
#endif

#ifdef WITH_COROUTINES
static ucontext_t main_context, coroutine_context;

TAIL_CALLING int pass_turn_by_tail_call(ucontext_t *from, ucontext_t *to)
{
	return swapcontext(from, to);
}

NOINLINE void pass_turn(ucontext_t *from, ucontext_t *to)
{
	MUST(pass_turn_by_tail_call(from, to) == 0);
}

static void coroutine(void)
{
	for (;;)
		pass_turn(&coroutine_context, &main_context);
}

static void take_turns(void)
{
	static char stack[1 << 16];

	MUST(getcontext(&coroutine_context) == 0);
	coroutine_context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&coroutine_context, coroutine, 0);
	for (int i = 0; i < 10; i++)
		pass_turn(&main_context, &coroutine_context);
}
#endif

int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";

	truth("pid", getpid());
	truth("tiny", (int64_t)(uintptr_t)tiny);
	ready();
	wait_for_go();
	if (strcmp(scenario, "count") == 0)
		count();
	if (strcmp(scenario, "jump") == 0)
		jump();
	if (strcmp(scenario, "pthread") == 0)
		wait_briefly();
#ifdef WITH_FORK
	in_child();
#endif
#ifdef WITH_DLOPEN
	load(argv[1]);
#endif
#ifdef WITH_COROUTINES
	take_turns();
#endif
	truth("done", 1);
	return 0;
}
