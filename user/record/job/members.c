#include "record/job/members.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "record/job/protocol.h"
#include "record/keeper/protocol.h"

struct member {
	int socket_fd;
	int error_fd; /* its standard error; -1 until it has joined */
	pid_t app_pid;
};

struct job_members {
	int listener;
	int epoll_fd;
	uid_t uid;
	guint given_variables; /* each member has its own of these */
	GPtrArray *present;    /* of struct member */
	unsigned int joined;
	int64_t rank; /* of the latest to join */
	int status;   /* the first that is not 0 */
};

static void member_free(gpointer data)
{
	struct member *member = data;

	close(member->socket_fd);
	if (member->error_fd >= 0)
		close(member->error_fd);
	g_free(member);
}

static void watch(const struct job_members *members, int fd, struct member *member)
{
	struct epoll_event wanted = { .events = EPOLLIN, .data.ptr = member };

	epoll_ctl(members->epoll_fd, EPOLL_CTL_ADD, fd, &wanted);
}

struct job_members *members_new(int listener, const struct collect_config *config)
{
	struct job_members *members = g_new(struct job_members, 1);

	*members = (struct job_members){ .listener = listener,
					 .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
					 .uid = geteuid(),
					 .given_variables = config->environment->len,
					 .present = g_ptr_array_new_with_free_func(member_free) };
	watch(members, listener, NULL);
	return members;
}

static void stop_listening(struct job_members *members)
{
	if (members->listener < 0)
		return;
	epoll_ctl(members->epoll_fd, EPOLL_CTL_DEL, members->listener, NULL);
	close(members->listener);
	members->listener = -1;
}

void members_free(struct job_members *members)
{
	if (!members)
		return;
	stop_listening(members);
	g_ptr_array_unref(members->present);
	close(members->epoll_fd);
	g_free(members);
}

int members_fd(const struct job_members *members)
{
	return members && members->listener >= 0 ? members->epoll_fd : -1;
}

static void welcome(struct job_members *members, const struct recording *recording)
{
	const GPtrArray *environment = recording->config->environment;
	g_autofree struct job_welcome *message = g_new0(struct job_welcome, 1);
	int fd = accept4(members->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct member *member;
	size_t used = 0;

	if (fd < 0)
		return;
	message->collector_pid = getpid();
	g_strlcpy(message->session_dir, session_path(recording->writer), PATH_MAX);
	for (guint i = members->given_variables;
	     i < environment->len && used < sizeof(message->variables); i++)
		used += g_strlcpy(message->variables + used, environment->pdata[i],
				  sizeof(message->variables) - used) +
			1;
	/* A rank that is refused records on its own. */
	if (!job_peer_is(fd, members->uid) || used >= sizeof(message->variables) ||
	    message_send(fd, message, sizeof(*message), -1)) {
		close(fd);
		return;
	}
	member = g_new(struct member, 1);
	*member = (struct member){ .socket_fd = fd, .error_fd = -1 };
	g_ptr_array_add(members->present, member);
	watch(members, fd, member);
}

/*
 * The collector writes to the stderr of a member that is still there. It must not keep one that has
 * left, since the launcher waits for that rank's pipes to close.
 */
static void borrow_standard_error(const struct job_members *members)
{
	int fd;

	for (guint i = 0; i < members->present->len; i++) {
		const struct member *member = members->present->pdata[i];

		if (member->error_fd >= 0) {
			dup2(member->error_fd, STDERR_FILENO);
			return;
		}
	}
	fd = open("/dev/null", O_WRONLY | O_CLOEXEC);
	if (fd >= 0) {
		dup2(fd, STDERR_FILENO);
		close(fd);
	}
}

static int follow(struct recording *recording, struct attach_plan *plan,
		  const struct job_notice *notice, struct error *err)
{
	int rc = keeper_add_target(recording->keeper, notice->app_pid, err);

	if (rc)
		return rc;
	if (recording->backend_state)
		return recording->backend->follow_rank(recording, notice->app_pid, notice->rank,
						       err);
	/* The recording has not started yet (--delay), and will attach to this app when it does. */
	if (plan->pid_count < MAX_TARGET_PIDS)
		plan->pids[plan->pid_count++] = notice->app_pid;
	return 0;
}

static void join(struct job_members *members, struct member *member, struct recording *recording,
		 struct attach_plan *plan, const struct job_notice *notice)
{
	struct job_reply reply = { 0 };

	reply.result = follow(recording, plan, notice, &reply.error);
	member->app_pid = notice->app_pid;
	members->joined++;
	members->rank = notice->rank;
	borrow_standard_error(members);
	message_send(member->socket_fd, &reply, sizeof(reply), -1);
}

/* Returns true for the last member, which stays connected until the session is complete. */
static bool leave(struct job_members *members, struct member *member, struct recording *recording)
{
	const struct job_reply reply = { 0 };

	epoll_ctl(members->epoll_fd, EPOLL_CTL_DEL, member->socket_fd, NULL);
	if (member->app_pid)
		keeper_remove_target(recording->keeper, member->app_pid);
	if (members->present->len == 1)
		return true;
	message_send(member->socket_fd, &reply, sizeof(reply), -1);
	g_ptr_array_remove(members->present, member);
	borrow_standard_error(members);
	return false;
}

static bool handle_notice(struct job_members *members, struct member *member,
			  struct recording *recording, struct attach_plan *plan, struct app *last)
{
	struct job_notice notice = { 0 };
	int fd;
	ssize_t size = message_receive(member->socket_fd, &notice, sizeof(notice), &fd);

	if (size == -EAGAIN)
		return false;
	if (size == sizeof(notice) && !notice.has_ended && !member->app_pid) {
		member->error_fd = fd;
		join(members, member, recording, plan, &notice);
		return false;
	}
	if (!members->status)
		members->status = notice.status;
	if (!leave(members, member, recording))
		return false;
	*last = (struct app){ .pid = member->app_pid,
			      .socket_fd = -1,
			      .has_ended = notice.has_ended,
			      .status = members->status };
	if (!notice.has_ended)
		last->pid = 0;
	return true;
}

bool members_serve(struct job_members *members, struct recording *recording,
		   struct attach_plan *plan, struct app *last)
{
	struct epoll_event ready;

	if (epoll_wait(members->epoll_fd, &ready, 1, 0) != 1)
		return false;
	if (ready.data.ptr)
		return handle_notice(members, ready.data.ptr, recording, plan, last);
	welcome(members, recording);
	return !members->present->len;
}

bool members_have_run(const struct job_members *members)
{
	return members->joined;
}

void members_close(struct job_members *members, struct session_writer *writer)
{
	stop_listening(members);
	if (members->joined == 1)
		session_set(writer, "rank", "%" PRId64, members->rank);
}
