#include "record/collector/member.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "record/backends/access.h"
#include "record/keeper/protocol.h"
#include "record/launch/signals.h"

/* An attempt fails only while a collector is starting or ending. */
#define MAX_ATTEMPTS 50
#define RETRY_US 2000
#define LISTENER_FD 3

static bool can_share(const struct collect_config *config)
{
	if (config->mode != MODE_WRAP || !rank_has_peers(config->rank) || config->separates_ranks ||
	    config->backend == BACKEND_PERF || config->segment_ns)
		return false;
	/* The session then goes beside the program, which only a member has looked up. */
	if (config->app_is_quoted && !config->output)
		return false;
	return access_best(&(struct error){ 0 }) >= ACCESS_GRANT;
}

/*
 * The collector outlives the rank that forked it, so it drops that rank's signals, descriptors and
 * CPU binding.
 */
static void leave_rank(int *listener)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	cpu_set_t all;

	setsid();
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	dup2(*listener, LISTENER_FD);
	*listener = LISTENER_FD;
	closefrom(LISTENER_FD + 1);
	memset(&all, 0xff, sizeof(all));
	sched_setaffinity(0, sizeof(all), &all);
}

/* Forks twice, so that no rank is the collector's parent. Returns true in the collector. */
static bool fork_collector(int *listener)
{
	pid_t between = fork();

	if (between == 0) {
		if (fork() != 0)
			_exit(0);
		leave_rank(listener);
		return true;
	}
	if (between > 0)
		TEMP_FAILURE_RETRY(waitpid(between, NULL, 0));
	return false;
}

/* Returns a socket, or -1 if the address is taken. */
static int try_binding(const struct job_address *address)
{
	int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address->name, address->size)) {
		close(fd);
		return -1;
	}
	return fd;
}

static bool try_connecting(int fd, const struct job_address *address)
{
	return connect(fd, (const struct sockaddr *)&address->name, address->size) == 0 &&
	       job_peer_is(fd, geteuid());
}

static bool is_welcomed(int fd, struct collect_config *config, struct job_welcome *welcome)
{
	int unused;

	if (message_receive(fd, welcome, sizeof(*welcome), &unused) != sizeof(*welcome))
		return false;
	for (const char *variable = welcome->variables; *variable; variable += strlen(variable) + 1)
		g_ptr_array_add(config->environment, g_strdup(variable));
	return true;
}

enum job_role job_enter(struct collect_config *config, int *socket_fd, struct job_welcome *welcome)
{
	struct job_address shared;
	struct job_address own;
	int listener = -1;

	if (!can_share(config))
		return JOB_ALONE;
	shared = job_address_of(config, NOT_GIVEN);
	own = job_address_of(config, config->rank.number);
	/*
	 * If the collector that this rank forked fails, the rank records alone and reports the
	 * error.
	 */
	for (int attempt = 0; attempt < MAX_ATTEMPTS && listener < 0; attempt++) {
		bool is_connected;

		/*
		 * If another process has this rank's address, it is of another job: record alone.
		 */
		*socket_fd = try_binding(&own);
		if (*socket_fd < 0)
			break;
		listener = try_binding(&shared);
		if (listener >= 0)
			listen(listener, SOMAXCONN);
		/*
		 * Connect before forking: the collector ends when its last member leaves, so it
		 * needs one.
		 */
		is_connected = try_connecting(*socket_fd, &shared);
		if (listener >= 0 && is_connected && fork_collector(&listener)) {
			*socket_fd = listener;
			return JOB_COLLECTOR;
		}
		if (listener >= 0)
			close(listener);
		if (is_connected && is_welcomed(*socket_fd, config, welcome))
			return JOB_MEMBER;
		close(*socket_fd);
		g_usleep(RETRY_US);
	}
	return JOB_ALONE;
}

/* Returns false if a signal ends the wait. */
static bool await_reply(struct collector *member, int socket_fd)
{
	struct pollfd fds[] = { { .fd = socket_fd, .events = POLLIN },
				{ .fd = member->signal_fd, .events = POLLIN } };

	while (poll(fds, G_N_ELEMENTS(fds), -1) < 0 || !fds[0].revents) {
		if (signals_handle(member->signal_fd, &member->app, member->recording.keeper))
			return false;
	}
	return true;
}

/* Returns 1 if the collector hangs up instead of replying. */
static int notify(struct collector *member, int socket_fd, const struct job_notice *notice,
		  struct error *err)
{
	struct job_reply reply;
	int unused;

	message_send(socket_fd, notice, sizeof(*notice), notice->has_ended ? -1 : STDERR_FILENO);
	if (notice->has_ended && !await_reply(member, socket_fd))
		return 0;
	if (message_receive(socket_fd, &reply, sizeof(reply), &unused) != sizeof(reply))
		return 1;
	*err = reply.error;
	return reply.result;
}

int job_take_part(struct collector *member, int socket_fd, struct error *err)
{
	struct job_notice notice = { .app_pid = member->app.pid,
				     .rank = member->config->rank.number };
	int rc = notify(member, socket_fd, &notice, err);

	if (rc > 0)
		return fail(
			err, -EPIPE,
			"the collector that this job's ranks share has ended; raise --duration, or "
			"give --separate-ranks");
	if (rc)
		return rc;
	log_progress("Profiling started");
	rc = app_release(&member->app, member->config, err);
	if (rc)
		return rc;
	collector_wait_for_app(member);
	/* Drop what was meant for the app. */
	signals_handle(member->signal_fd, &member->app, member->recording.keeper);
	notice.has_ended = true;
	notice.status = member->app.status;
	return notify(member, socket_fd, &notice, err);
}
