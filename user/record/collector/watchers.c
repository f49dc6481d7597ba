#include "record/collector/watchers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/each.h"
#include "base/log.h"
#include "record/launch/signals.h"

/* A copy of the keeper's socket or of the lock on raw/ would outlive a collector that is killed. */
static void close_all_but(const struct watch_link *link)
{
	const int kept[] = { link->socket_fd, link->session_fd, link->terminal_fd,
			     link->messages_fd };
	int highest = STDERR_FILENO;

	for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
		highest = MAX(highest, kept[i]);
	for (int fd = STDERR_FILENO + 1; fd < highest; fd++) {
		if (fd != kept[0] && fd != kept[1] && fd != kept[2] && fd != kept[3])
			close(fd);
	}
	closefrom(highest + 1);
}

static int start(struct watchers *watchers, struct watcher *watcher, int session_fd,
		 struct error *err)
{
	struct watch_link link = { .session_fd = session_fd,
				   .collector_pid = getpid(),
				   .terminal_fd = -1,
				   .messages_fd = -1 };
	int ends[2], cause;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(err, -errno, "cannot make a socket: %s; raise `ulimit -n`",
			    strerror(errno));
	watcher->has_terminal = watcher->wants_terminal && terminal_lend(&watchers->loan);
	if (watcher->has_terminal) {
		link.terminal_fd = watchers->loan.terminal_fd;
		link.messages_fd = watchers->loan.messages_fd;
	}
	link.socket_fd = ends[1];
	watcher->pid = fork();
	cause = errno;
	if (watcher->pid == 0) {
		/* Its signals stay blocked, so it ends only when the collector hangs up. */
		prctl(PR_SET_NAME, watcher->name);
		close_all_but(&link);
		_exit(watcher->run(&link, watcher->context));
	}
	close(ends[1]);
	watcher->socket_fd = ends[0];
	if (watcher->pid > 0)
		return 0;
	watcher->pid = 0;
	close(ends[0]);
	if (watcher->has_terminal)
		terminal_take_back(&watchers->loan, true);
	return fail(err, -cause, "cannot start %s: %s; raise `ulimit -u`", watcher->name,
		    strerror(cause));
}

int watchers_start(struct watchers *watchers, const struct session_writer *writer,
		   struct error *err)
{
	int rc = 0;

	for (unsigned int i = 0; i < watchers->count && !rc; i++)
		rc = start(watchers, &watchers->all[i], session_directory(writer), err);
	return rc;
}

/* Returns whether it ended of its own will. */
static bool reap(struct watchers *watchers, struct watcher *watcher)
{
	int status = 0;

	shutdown(watcher->socket_fd, SHUT_WR);
	TEMP_FAILURE_RETRY(waitpid(watcher->pid, &status, 0));
	close(watcher->socket_fd);
	watcher->pid = 0;
	watcher->request.held_segment = 0;
	if (watcher->has_terminal)
		terminal_take_back(&watchers->loan, WIFEXITED(status));
	if (WIFSIGNALED(status))
		log_warning(
			"%s was ended by a signal: %s; see the kernel's log for a lack of memory",
			watcher->name, strsignal(WTERMSIG(status)));
	return status == 0;
}

static void take_request(struct watcher *watcher, const struct watch_request *request,
			 struct recording *recording)
{
	recording_count_loss(
		recording, "limited_saves", request->limited_saves - watcher->request.limited_saves,
		"these incidents came in a storm, and were not saved; give --save-on a "
		"longer time");
	recording_count_loss(recording, "failed_saves",
			     request->failed_saves - watcher->request.failed_saves,
			     "these incidents could not be saved; free some disk space, move saves "
			     "away, or raise --storage-limit");
	watcher->request = *request;
}

bool watchers_listen(struct watchers *watchers, struct recording *recording)
{
	bool goes_on = true;

	for (unsigned int i = 0; i < watchers->count; i++) {
		struct watcher *watcher = &watchers->all[i];
		struct watch_request request;
		ssize_t size;

		if (!watcher->pid)
			continue;
		while ((size = recv(watcher->socket_fd, &request, sizeof(request), MSG_DONTWAIT)) >
		       0)
			take_request(watcher, &request, recording);
		if (size < 0 && errno != ECONNRESET)
			continue;
		if (reap(watchers, watcher) || watcher->is_essential)
			goes_on = false;
	}
	terminal_relay(&watchers->loan, false);
	return goes_on;
}

bool watchers_want_segment_end(const struct watchers *watchers, const struct recording *recording)
{
	for (unsigned int i = 0; i < watchers->count; i++) {
		if (watchers->all[i].request.segment_to_end == session_segment(recording->writer))
			return true;
	}
	return false;
}

uint32_t watchers_held_segment(const struct watchers *watchers)
{
	uint32_t oldest = 0;

	for (unsigned int i = 0; i < watchers->count; i++) {
		const uint32_t held = watchers->all[i].request.held_segment;

		if (held && (!oldest || held < oldest))
			oldest = held;
	}
	return oldest;
}

/* A cycle is as old as its youngest wait. */
static void note_deadlock(struct watchers *watchers, const struct recording *recording)
{
	FOR_EACH_VALUE (const struct thread, thread, recording->threads.by_id) {
		if (thread->deadlocked_ns <= watchers->deadlock_ns)
			continue;
		watchers->deadlock_ns = thread->deadlocked_ns;
		watchers->bulletin.deadlock_thread_id = thread->id;
		watchers->bulletin.deadlock_start_ns =
			recording_time(recording, thread->deadlocked_ns);
	}
}

void watchers_tell(struct watchers *watchers, const struct recording *recording, bool is_last)
{
	struct bulletin *bulletin = &watchers->bulletin;

	if (recording->config->saves_on_deadlock)
		note_deadlock(watchers, recording);
	bulletin->now_ns = recording_time(recording, recording_now(recording));
	bulletin->end = session_position(recording->writer);
	bulletin->signals = signals_usr1_count();
	bulletin->is_last = is_last;
	for (unsigned int i = 0; i < watchers->count; i++) {
		if (watchers->all[i].pid)
			send(watchers->all[i].socket_fd, bulletin, sizeof(*bulletin),
			     MSG_DONTWAIT | MSG_NOSIGNAL);
	}
}

/* In reverse, as the first may have the terminal, and prints what the others have said. */
void watchers_end(struct watchers *watchers)
{
	for (unsigned int i = watchers->count; i--;) {
		if (watchers->all[i].pid)
			reap(watchers, &watchers->all[i]);
	}
	terminal_relay(&watchers->loan, true);
}
