#include "record/launch/signals.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const int handled[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGCHLD };

static bool has_claimed_usr1;
static unsigned int usr1_count;

void signals_claim_usr1(void)
{
	has_claimed_usr1 = true;
}

unsigned int signals_usr1_count(void)
{
	return usr1_count;
}

static sigset_t handled_set(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < G_N_ELEMENTS(handled); i++) {
		struct sigaction action;

		/* Under nohup, a hang-up is to be ignored. */
		if (handled[i] == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
		    action.sa_handler == SIG_IGN)
			continue;
		sigaddset(&set, handled[i]);
	}
	return set;
}

int signals_open(void)
{
	sigset_t set = handled_set();

	/* A closed pipe on standard error, or a limit on file size, must not cost the session. */
	(void)signal(SIGPIPE, SIG_IGN);
	error_watch_file_size();
	(void)signal(SIGTTOU, SIG_IGN);
	(void)signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

/* A signal from the terminal, or to our whole process group, has reached the app too. */
static bool has_reached_app(const struct signalfd_siginfo *info, const struct app *app,
			    struct keeper *keeper)
{
	bool went_to_group = keeper_got_signal(keeper, (int)info->ssi_signo);

	if (info->ssi_code == SI_KERNEL && info->ssi_signo != SIGHUP)
		went_to_group = true;
	/*
	 * SIGTERM is always passed on: `pkill -f` hits the keeper too and so looks like a signal to
	 * the group, and sending it twice does less harm than not at all.
	 */
	return went_to_group && info->ssi_signo != SIGTERM && getpgid(app->pid) == getpgrp();
}

int signals_handle(int fd, struct app *app, struct keeper *keeper)
{
	struct signalfd_siginfo info;
	int stop = 0;

	while (read(fd, &info, sizeof(info)) == sizeof(info)) {
		int number = (int)info.ssi_signo;

		app_poll(app);
		if (number == SIGCHLD)
			continue;
		if (number == SIGUSR1 && has_claimed_usr1) {
			usr1_count++;
		} else if (!app_is_running(app)) {
			if (!stop && number != SIGUSR1 && number != SIGUSR2)
				stop = number;
		} else if (!has_reached_app(&info, app, keeper) && kill(app->pid, number)) {
			keeper_signal_app(keeper, number);
		}
	}
	return stop;
}
