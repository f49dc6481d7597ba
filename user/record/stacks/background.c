#include "record/stacks/background.h"

#include <signal.h>

GThread *background_thread(const char *name, GThreadFunc run, void *argument)
{
	sigset_t blocked, before;
	GThread *thread;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	thread = g_thread_try_new(name, run, argument, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return thread;
}
