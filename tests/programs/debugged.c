/* Calls work(), loads a library and, with OpenMP, opens a region, until its input ends. */
#include <dlfcn.h>
#include <link.h>
#include <poll.h>

#include "workload.h"

NOINLINE long work(long count)
{
	return count + 1;
}

int main(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	long rounds = 0, calls = 0;

#ifdef WITH_FORK
	if (!fork())
		_exit(0);
#endif
	truth("pid", getpid());
	truth("work", (intptr_t)work);
	truth("hook", (intptr_t)_r_debug.r_brk);
	ready();
	do {
#ifdef _OPENMP
#pragma omp parallel num_threads(2)
		sleep_ms(1);
#endif
		dlclose(dlopen("libm.so.6", RTLD_NOW));
		calls = work(calls);
		truth("rounds", ++rounds);
	} while (poll(&input, 1, 10) <= 0);
	return calls != rounds;
}
