#include "record/keeper/serve.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/keeper/features.h"
#include "record/keeper/grant.h"
#include "record/keeper/holder.h"
#include "record/keeper/privileges.h"
#include "record/keeper/protocol.h"
#include "record/keeper/target_files.h"
#include "record/keeper/task_visits.h"

#define DEBUGGER_POLL_MS 200

struct server {
	const struct attach_plan *plan;
	struct loader *loader;
};

/* The capabilities needed while recording, mostly to open other users' files. */
static uint64_t capabilities_to_serve(const struct server *server)
{
	const struct attach_plan *plan = server->plan;
	uint64_t set = CAPABILITY_BIT(CAP_SYS_PTRACE) | CAPABILITY_BIT(CAP_DAC_READ_SEARCH) |
		       CAPABILITY_BIT(CAP_CHECKPOINT_RESTORE);
	const struct programs *programs = server->loader ? loader_programs(server->loader) : NULL;

	if (programs && programs_lack(programs, FEATURE_OPEN_MAPS | FEATURE_BTF))
		set |= CAPABILITY_BIT(has_capability(CAP_BPF) ? CAP_BPF : CAP_SYS_ADMIN);
	if (plan->app_pid)
		set |= CAPABILITY_BIT(CAP_KILL);
	if (plan_has_uprobes(plan) && !(programs && programs->has_uprobe_links))
		set |= CAPABILITY_BIT(CAP_SYS_ADMIN) | CAPABILITY_BIT(CAP_PERFMON);
	return set;
}

static uint64_t capabilities_to_load(const struct server *server)
{
	uint64_t set = capabilities_to_serve(server) | CAPABILITY_BIT(CAP_BPF) |
		       CAPABILITY_BIT(CAP_PERFMON);

	/* Debian's level 3 and kprobes ask for more; so does a container that has only this one. */
	if (kernel_setting("perf_event_paranoid", 2) > 2 || !has_capability(CAP_BPF) ||
	    !has_capability(CAP_PERFMON) ||
	    access("/sys/bus/event_source/devices/kprobe", F_OK) == 0)
		set |= CAPABILITY_BIT(CAP_SYS_ADMIN);
	return set;
}

static int set_up(struct server *server, struct error *err)
{
	const struct attach_plan *plan = server->plan;
	bool has_bpf = plan->kind != KEEPER_WITHOUT_BPF;
	int rc = 0;

	raise_locked_memory_limit();
	/* A member of a grant is to have no real-time priority. */
	if (plan->kind == KEEPER_WITH_BPF)
		holder_allow_priority();
	if (plan->kind == KEEPER_GRANTED)
		rc = check_kernel_runs_bpf(err) ?: check_may_load_bpf(err);
	if (!rc)
		rc = keep_capabilities(capabilities_to_load(server), err);
	if (!rc && has_bpf)
		rc = loader_start(plan, &server->loader, err);
	if (rc || plan->kind != KEEPER_WITH_BPF)
		return rc;
	return keep_capabilities(capabilities_to_serve(server), err);
}

/*
 * Checked both before and after a request is carried out, since its pid may be reused in between.
 */
static bool is_allowed(const struct server *server, const struct keeper_request *request)
{
	bool is_granted = server->plan->kind == KEEPER_GRANTED;

	switch (request->operation) {
	case KEEPER_MAP:
	case KEEPER_MAP_CALL:
		return server->loader &&
		       (!is_granted ||
			grant_shares_map(request->text,
					 loader_map_is_per_cpu(server->loader, request->text)));
	case KEEPER_ADD_TARGET:
		return server->loader && server->plan->adds_targets &&
		       (!is_granted || grant_may_debug(request->number));
	case KEEPER_REMOVE_TARGET:
	case KEEPER_ITERATOR:
	case KEEPER_ITERATION:
	case KEEPER_DETACH_UPROBE:
		return server->loader;
	case KEEPER_TIMER:
	case KEEPER_VISIT_TASKS:
		return server->loader && !is_granted;
	case KEEPER_ATTACH_UPROBE:
		return server->loader && (!is_granted || grant_may_debug(request->uprobe.pid));
	case KEEPER_WATCH_TASK:
		return request->watch.tid > 0 &&
		       (!is_granted || grant_may_debug(request->watch.tid));
	case KEEPER_END_SETUP:
	case KEEPER_DETACH_ALL:
	case KEEPER_TAKE_SIGNAL:
		return true;
	default:
		return !is_granted;
	}
}

static int take_signal(int number)
{
	/* A signal to a group reaches its members one after another. */
	const struct timespec timeout = { .tv_nsec = 5 * NS_PER_MS };
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	return sigtimedwait(&set, NULL, &timeout) == number ? 0 : -ENOENT;
}

static int copy_of(int fd)
{
	if (fd < 0)
		return fd;
	fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? -errno : fd;
}

/* Returns a new descriptor, or -ENOSYS if the request is not for one. */
static int open_for(const struct server *server, const struct keeper_request *request)
{
	switch (request->operation) {
	case KEEPER_MAP:
		return copy_of(loader_map_fd(server->loader, request->text));
	case KEEPER_ITERATOR:
		return copy_of(loader_iterator_fd(server->loader, request->number));
	case KEEPER_ITERATION:
		return bpf_iter_create(loader_iterator_fd(server->loader, request->number));
	case KEEPER_TIMER:
		return copy_of(loader_timer_fd(server->loader, request->number));
	case KEEPER_OPEN_MAPPED:
		return open_mapped_file(request->number, request->mapping.start,
					request->mapping.end, request->mapping.inode,
					request->text);
	case KEEPER_WATCH_TASK:
		return perf_open_for_task(&request->watch, server->plan);
	case KEEPER_OPEN_PROC:
		return open_process_file(request->number, request->text);
	case KEEPER_OPEN_IN_ROOT:
		return open_in_process_root(request->number, request->text);
	default:
		return -ENOSYS;
	}
}

static int act_on(const struct server *server, const struct keeper_request *request, int fd,
		  struct keeper_reply *reply)
{
	struct error *err = &reply->error;

	reply->map_call = request->map_call;
	switch (request->operation) {
	case KEEPER_MAP_CALL:
		return map_call_serve(loader_map_fd(server->loader, request->text),
				      &reply->map_call, fd);
	case KEEPER_VISIT_TASKS:
		return task_visits_serve(loader_programs(server->loader), request->number,
					 &reply->map_call, fd);
	case KEEPER_ATTACH_UPROBE:
		if (fd == -EMFILE)
			return fail(err, fd, "%s", strerror(EMFILE));
		return loader_attach_uprobe(server->loader, request->text, fd, &request->uprobe,
					    err);
	case KEEPER_DETACH_UPROBE:
		return loader_detach_uprobe(server->loader, request->number,
					    request->unseen_until_ns);
	case KEEPER_ADD_TARGET:
		return loader_add_target(server->loader, request->number, err);
	case KEEPER_REMOVE_TARGET:
		loader_remove_target(server->loader, request->number);
		return 0;
	case KEEPER_END_SETUP:
		/* Under a grant, each rank that comes needs perf events of its own. */
		if (server->plan->kind == KEEPER_GRANTED && server->plan->adds_targets)
			return 0;
		return keep_capabilities(capabilities_to_serve(server), err);
	case KEEPER_DETACH_ALL:
		if (server->loader)
			loader_stop(server->loader);
		return keep_capabilities(CAPABILITY_BIT(CAP_KILL), err);
	case KEEPER_SIGNAL_APP:
		if (server->plan->app_pid <= 0)
			return -ESRCH;
		return kill(server->plan->app_pid, request->number) ? -errno : 0;
	case KEEPER_TAKE_SIGNAL:
		return take_signal(request->number);
	default:
		return -EINVAL;
	}
}

/* Returns the descriptor that goes with the reply, or -1. */
static int carry_out(const struct server *server, const struct keeper_request *request, int given,
		     struct keeper_reply *reply)
{
	int opened = -1;

	if (is_allowed(server, request)) {
		opened = open_for(server, request);
		reply->result =
			opened == -ENOSYS ? act_on(server, request, given, reply) : MIN(opened, 0);
		if (reply->result < 0 || is_allowed(server, request))
			return opened;
		if (opened >= 0)
			close(opened);
		else if (request->operation == KEEPER_ATTACH_UPROBE)
			loader_detach_uprobe(server->loader, reply->result, INT64_MAX);
		else if (request->operation == KEEPER_ADD_TARGET)
			loader_remove_target(server->loader, request->number);
	}
	reply->result = fail(&reply->error, -EACCES, "that is beyond this user's rights; use sudo");
	return -1;
}

static bool serve_one(const struct server *server, int socket_fd)
{
	struct keeper_request request = { 0 };
	struct keeper_reply reply = { 0 };
	int given;
	int opened;
	int rc;

	if (message_receive(socket_fd, &request, sizeof(request) - 1, &given) <= 0)
		return false;
	request.text[sizeof(request.text) - 1] = '\0';
	opened = carry_out(server, &request, given, &reply);
	rc = message_send(socket_fd, &reply, sizeof(reply), opened);
	if (given >= 0)
		close(given);
	if (opened >= 0)
		close(opened);
	return rc == 0;
}

static void await_request(const struct server *server, int socket_fd)
{
	struct pollfd wanted = { .fd = socket_fd, .events = POLLIN };

	while (server->loader) {
		int64_t ns = loader_vary_timers(server->loader);

		if (loader_keeps_uprobes(server->loader))
			ns = MIN(ns, DEBUGGER_POLL_MS * NS_PER_MS);
		if (ppoll(&wanted, 1, &(struct timespec){ ns / NS_PER_S, ns % NS_PER_S }, NULL))
			return;
		loader_release_uprobes(server->loader);
	}
}

/* In a child with no capabilities, so that unspool need not wait for the debugger. */
static void outlast_debuggers(struct loader *loader)
{
	if (!loader_keeps_uprobes(loader) || fork() > 0)
		return;
	setsid();
	keep_capabilities(0, &(struct error){ 0 });
	while (loader_keeps_uprobes(loader)) {
		poll(NULL, 0, DEBUGGER_POLL_MS);
		loader_stop(loader);
	}
}

void keeper_serve(int socket_fd, const struct attach_plan *plan)
{
	struct server server = { .plan = plan };
	struct keeper_reply reply = { 0 };

	/*
	 * Not "unspool-...", or `pkill unspool` would hit both processes. The collector would take
	 * that for a signal to the whole group, and not pass it on.
	 */
	prctl(PR_SET_NAME, "bpf-keeper");
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	reply.result = set_up(&server, &reply.error);
	if (server.loader)
		reply.fit = loader_programs(server.loader)->fit;
	/* No reader of the user's pipes should have to wait for this process. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(socket_fd, fd);
	if (message_send(socket_fd, &reply, sizeof(reply), -1) == 0 && reply.result == 0) {
		while (serve_one(&server, socket_fd))
			await_request(&server, socket_fd);
	}
	if (!server.loader)
		return;
	loader_stop(server.loader);
	outlast_debuggers(server.loader);
}
