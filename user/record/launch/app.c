#include "record/launch/app.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/keeper/protocol.h"
#include "record/launch/ompt_offer.h"

#define STATUS_FAILED 125
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNALLED 128

/* What the child tells its parent. */
struct launch_report {
	int status;
	struct error error;
	char path[PATH_MAX];
};

static bool exists_in_path(const char *name)
{
	const char *path = getenv("PATH");
	g_auto(GStrv) directories = NULL;

	if (strchr(name, '/'))
		return access(name, F_OK) == 0 || errno == EACCES;
	directories = g_strsplit(path ? path : "", ":", -1);
	for (char **directory = directories; *directory; directory++) {
		g_autofree char *candidate = g_build_filename(*directory, name, NULL);

		if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
			return true;
	}
	return false;
}

static void find_program(const char *name, struct launch_report *report)
{
	g_autofree char *path = *name ? g_find_program_in_path(name) : NULL;

	if (path) {
		g_strlcpy(report->path, path, sizeof(report->path));
	} else if (*name && exists_in_path(name)) {
		report->status = STATUS_CANNOT_RUN;
		error_set(&report->error,
			  "cannot run '%s': Permission denied; it must be a file that user %u may "
			  "execute (chmod +x)",
			  name, getuid());
	} else {
		report->status = STATUS_NOT_FOUND;
		if (!strchr(name, '/') && g_file_test(name, G_FILE_TEST_IS_REGULAR))
			error_set(&report->error, "'%s' was not found in PATH; write ./%s", name,
				  name);
		else
			error_set(&report->error, "'%s' was not found; check its name and PATH",
				  name);
	}
}

static G_GNUC_NORETURN void run_child(int socket_fd, char **argv, const GPtrArray *environment,
				      const struct account *account)
{
	struct launch_report report = { 0 };
	bool keeps_ompt;

	for (guint i = 0; i < environment->len; i++)
		putenv(environment->pdata[i]);
	withhold_tracing_capabilities();
	if (account && account_become(account, &report.error))
		report.status = STATUS_FAILED;
	else
		find_program(argv[0], &report);
	if (message_send(socket_fd, &report, sizeof(report), -1) || report.status ||
	    TEMP_FAILURE_RETRY(read(socket_fd, &keeps_ompt, 1)) != 1)
		_exit(STATUS_FAILED);

	if (!keeps_ompt)
		ompt_offer_withdraw();
	execvp(argv[0], argv);
	report.status = errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	error_set(&report.error,
		  "cannot run '%s': %s; check that it and its interpreter suit this machine",
		  argv[0], strerror(errno));
	message_send(socket_fd, &report, sizeof(report), -1);
	_exit(report.status);
}

/* Returns 1 if the socket closed instead, as it does at an exec. */
static int take_report(struct app *app, struct error *err)
{
	struct launch_report report;
	int unused;

	if (message_receive(app->socket_fd, &report, sizeof(report), &unused) != sizeof(report))
		return 1;
	if (!app->path)
		app->path = g_strdup(report.path);
	if (!report.status)
		return 0;
	app->status = report.status;
	*err = report.error;
	return -ENOEXEC;
}

int app_prepare(struct app *app, char **argv, const GPtrArray *environment,
		const struct account *account, pid_t debugger, struct error *err)
{
	int ends[2];
	pid_t pid;
	int rc;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(err, -errno, "cannot make a socket: %s; raise `ulimit -n`",
			    strerror(errno));
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		if (debugger)
			prctl(PR_SET_PTRACER, debugger, 0, 0, 0);
		run_child(ends[1], argv, environment, account);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail(err, -EAGAIN,
			    "cannot start a process; free memory or raise `ulimit -u`");
	}
	/* With SIGCHLD ignored, the kernel would discard the app's exit status. */
	(void)signal(SIGCHLD, SIG_DFL);
	*app = (struct app){ .pid = pid, .socket_fd = ends[0] };
	rc = take_report(app, err);
	return rc > 0 ? fail(err, -ESRCH, "'%s' was killed before it started; try again", argv[0])
		      : rc;
}

int app_release(struct app *app, const struct collect_config *config, struct error *err)
{
	const bool keeps_ompt = ompt_offer_is_wanted(config);
	int rc = message_send(app->socket_fd, &keeps_ompt, 1, -1) ? 0 : take_report(app, err);

	if (rc < 0)
		return rc;
	close(app->socket_fd);
	app->socket_fd = -1;
	return 0;
}

bool app_poll(struct app *app)
{
	int status;

	if (app_is_running(app) && waitpid(app->pid, &status, WNOHANG) == app->pid) {
		app->has_ended = true;
		app->status = WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status)
						  : WEXITSTATUS(status);
	}
	return app->has_ended;
}

void app_clear(struct app *app)
{
	if (app->pid && app->socket_fd >= 0) {
		close(app->socket_fd);
		if (!app->has_ended)
			TEMP_FAILURE_RETRY(waitpid(app->pid, NULL, 0));
	}
	g_free(app->path);
	*app = (struct app){ 0 };
}
