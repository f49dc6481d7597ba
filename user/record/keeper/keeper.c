#include "record/keeper/keeper.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/keeper/grant.h"
#include "record/keeper/privileges.h"
#include "record/keeper/programs.h"
#include "record/keeper/protocol.h"
#include "record/keeper/serve.h"
#include "record/keeper/target_files.h"

struct keeper {
	pid_t pid;
	int socket_fd;
	bool opens_files; /* else the caller opens them with its own rights */
	bool has_lacked_descriptors;
	struct kernel_fit fit;
	int data_file; /* for the map calls that the keeper makes; else -1 */
	GMutex lock;
	GHashTable *maps; /* name to descriptor */
};

static void close_value(gpointer fd)
{
	close(GPOINTER_TO_INT(fd));
}

static G_GNUC_NORETURN void become_keeper(int socket_fd, const struct attach_plan *plan)
{
	dup2(socket_fd, KEEPER_FD);
	closefrom(KEEPER_FD + 1);
	if (plan->kind == KEEPER_GRANTED) {
		fcntl(KEEPER_FD, F_SETFD, 0);
		execle(GRANTED_KEEPER, "unspool-keeper", NULL, (char *[]){ NULL });
		_exit(1);
	}
	keeper_serve(KEEPER_FD, plan);
	_exit(0);
}

static void send_plan(int socket_fd, const struct attach_plan *plan)
{
	g_autofree struct attach_plan *copy = g_memdup2(plan, sizeof(*plan));

	copy->fingerprint = programs_fingerprint();
	message_send(socket_fd, copy, sizeof(*copy), -1);
}

int keeper_start(const struct attach_plan *plan, struct keeper **keeper, struct error *err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail(err, -errno, "cannot make a socket: %s; raise `ulimit -n`",
			    strerror(errno));
	pid = fork();
	if (pid == 0) {
		become_keeper(ends[1], plan);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return fail(err, -EAGAIN,
			    "cannot start a process; free memory or raise `ulimit -u`");
	}
	*keeper = g_new0(struct keeper, 1);
	(*keeper)->pid = pid;
	(*keeper)->data_file = -1;
	(*keeper)->opens_files = plan->kind != KEEPER_GRANTED && has_any_capability();
	(*keeper)->socket_fd = ends[0];
	(*keeper)->maps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_value);
	g_mutex_init(&(*keeper)->lock);
	if (plan->kind == KEEPER_GRANTED)
		send_plan(ends[0], plan);
	return 0;
}

/* Passes the result on. */
static int note_result(struct keeper *keeper, int rc)
{
	if (keeper && rc == -EMFILE)
		__atomic_store_n(&keeper->has_lacked_descriptors, true, __ATOMIC_RELAXED);
	return rc;
}

bool keeper_has_lacked_descriptors(const struct keeper *keeper)
{
	return keeper && __atomic_load_n(&keeper->has_lacked_descriptors, __ATOMIC_RELAXED);
}

static int take_reply(struct keeper *keeper, struct keeper_reply *reply, struct error *err)
{
	int fd;

	if (message_receive(keeper->socket_fd, reply, sizeof(*reply), &fd) != sizeof(*reply))
		return fail(err, -EPIPE, "the privileged process was killed; see the kernel's log");
	if (reply->result < 0)
		*err = reply->error;
	else if (fd == -EMFILE)
		reply->result = fail(err, fd, "%s", strerror(EMFILE));
	return fd >= 0 ? fd : note_result(keeper, reply->result);
}

int keeper_wait_ready(struct keeper *keeper, struct error *err)
{
	struct keeper_reply reply = { 0 };
	int rc = take_reply(keeper, &reply, err);

	keeper->fit = reply.fit;
	if (rc || !keeper_lacks(keeper, FEATURE_OPEN_MAPS | FEATURE_BTF))
		return rc;
	keeper->data_file = memfd_create("unspool", MFD_CLOEXEC);
	return keeper->data_file >= 0
		       ? 0
		       : fail(err, -errno, "cannot make a file in memory: %s; free some",
			      strerror(errno));
}

struct kernel_fit keeper_fit(const struct keeper *keeper)
{
	return keeper ? keeper->fit : (struct kernel_fit){ 0 };
}

void keeper_stop(struct keeper *keeper)
{
	if (keeper)
		shutdown(keeper->socket_fd, SHUT_RDWR);
}

void keeper_free(struct keeper *keeper)
{
	if (!keeper)
		return;
	keeper_stop(keeper);
	close(keeper->socket_fd);
	if (keeper->data_file >= 0)
		close(keeper->data_file);
	g_hash_table_destroy(keeper->maps);
	TEMP_FAILURE_RETRY(waitpid(keeper->pid, NULL, 0));
	g_mutex_clear(&keeper->lock);
	g_free(keeper);
}

int keeper_socket(const struct keeper *keeper)
{
	return keeper ? keeper->socket_fd : -1;
}

static int exchange(struct keeper *keeper, struct keeper_request *request, const char *text, int fd,
		    struct error *err)
{
	size_t length = g_strlcpy(request->text, text, sizeof(request->text));
	int rc;

	if (!keeper)
		return fail(err, -EPERM, "this takes BPF; see `unspool doctor`");
	if (length >= sizeof(request->text) - 1)
		return fail(err, -ENAMETOOLONG, "%s", strerror(ENAMETOOLONG));
	g_mutex_lock(&keeper->lock);
	message_send(keeper->socket_fd, request, offsetof(struct keeper_request, text) + length + 1,
		     fd);
	rc = take_reply(keeper, &(struct keeper_reply){ 0 }, err);
	g_mutex_unlock(&keeper->lock);
	return rc;
}

static int ask(struct keeper *keeper, enum keeper_operation operation, int number, const char *text)
{
	struct keeper_request request = { .operation = operation, .number = number };
	struct error ignored;

	return exchange(keeper, &request, text, -1, &ignored);
}

int keeper_map(struct keeper *keeper, const char *name)
{
	gpointer known = NULL;
	int fd;

	if (!keeper)
		return -ENOENT;
	g_mutex_lock(&keeper->lock);
	known = g_hash_table_lookup(keeper->maps, name);
	g_mutex_unlock(&keeper->lock);
	if (known)
		return GPOINTER_TO_INT(known);
	fd = ask(keeper, KEEPER_MAP, 0, name);
	if (fd >= 0) {
		g_mutex_lock(&keeper->lock);
		g_hash_table_insert(keeper->maps, g_strdup(name), GINT_TO_POINTER(fd));
		g_mutex_unlock(&keeper->lock);
	}
	return fd;
}

/* Has the keeper make the request's map call, and brings that up to date. */
static int delegate(struct keeper *keeper, struct keeper_request *request, void *keys, void *values)
{
	struct map_call *call = &request->map_call;
	const bool is_batch = call->operation >= MAP_READ_BATCH;
	struct keeper_reply reply = { 0 };
	int rc = -EIO;

	g_mutex_lock(&keeper->lock);
	if (is_batch || map_call_write(keeper->data_file, call, keys, values)) {
		message_send(keeper->socket_fd, request,
			     offsetof(struct keeper_request, text) + strlen(request->text) + 1,
			     keeper->data_file);
		rc = take_reply(keeper, &reply, &(struct error){ 0 });
	}
	call->count = rc == 0 || (is_batch && rc == -ENOENT) ? reply.map_call.count : 0;
	call->position = reply.map_call.position;
	if ((is_batch || call->operation == MAP_LOOKUP) &&
	    !map_call_read(keeper->data_file, call, keys, values)) {
		call->count = 0;
		rc = -EIO;
	}
	g_mutex_unlock(&keeper->lock);
	return rc;
}

int keeper_map_call(struct keeper *keeper, const char *name, struct map_call *call, void *keys,
		    void *values)
{
	struct keeper_request request;
	int rc;

	if (!keeper_lacks(keeper, FEATURE_OPEN_MAPS))
		return map_call_make(keeper_map(keeper, name), call, keys, values);
	request = (struct keeper_request){ .operation = KEEPER_MAP_CALL, .map_call = *call };
	g_strlcpy(request.text, name, BPF_NAME_BYTES);
	rc = delegate(keeper, &request, keys, values);
	*call = request.map_call;
	return rc;
}

int keeper_visit_tasks(struct keeper *keeper, enum task_iterator iterator, struct map_call *call,
		       void *events)
{
	struct keeper_request request = { .operation = KEEPER_VISIT_TASKS,
					  .number = (int)iterator,
					  .map_call = *call };
	int rc = delegate(keeper, &request, NULL, events);

	*call = request.map_call;
	return rc;
}

int keeper_iterator_link(struct keeper *keeper, enum task_iterator iterator)
{
	return ask(keeper, KEEPER_ITERATOR, (int)iterator, "");
}

int keeper_iteration(struct keeper *keeper, enum task_iterator iterator, int link)
{
	return keeper_lacks(keeper, FEATURE_OPEN_MAPS)
		       ? ask(keeper, KEEPER_ITERATION, (int)iterator, "")
		       : bpf_iter_create(link);
}

int keeper_timer(struct keeper *keeper, int cpu)
{
	return ask(keeper, KEEPER_TIMER, cpu, "");
}

int keeper_watch_task(struct keeper *keeper, const struct task_watch *watch)
{
	struct keeper_request request = { .operation = KEEPER_WATCH_TASK, .watch = *watch };
	struct error ignored;

	return exchange(keeper, &request, "", -1, &ignored);
}

int keeper_add_target(struct keeper *keeper, pid_t pid, struct error *err)
{
	struct keeper_request request = { .operation = KEEPER_ADD_TARGET, .number = pid };

	return exchange(keeper, &request, "", -1, err);
}

void keeper_remove_target(struct keeper *keeper, pid_t pid)
{
	ask(keeper, KEEPER_REMOVE_TARGET, pid, "");
}

void keeper_end_setup(struct keeper *keeper)
{
	ask(keeper, KEEPER_END_SETUP, 0, "");
}

static bool opens_files(const struct keeper *keeper)
{
	return keeper && keeper->opens_files;
}

int keeper_open_mapped(struct keeper *keeper, pid_t pid, const struct code_mapping *mapping)
{
	struct keeper_request request = { .operation = KEEPER_OPEN_MAPPED,
					  .number = pid,
					  .mapping = { mapping->start, mapping->end,
						       mapping->inode } };
	struct error ignored;

	if (!opens_files(keeper))
		return note_result(keeper, open_mapped_file(pid, mapping->start, mapping->end,
							    mapping->inode, mapping->path));
	return exchange(keeper, &request, mapping->path, -1, &ignored);
}

int keeper_open_proc(struct keeper *keeper, pid_t pid, const char *name)
{
	return opens_files(keeper) ? ask(keeper, KEEPER_OPEN_PROC, pid, name)
				   : note_result(keeper, open_process_file(pid, name));
}

ssize_t keeper_read_text(struct keeper *keeper, pid_t pid, uint64_t address, char *text,
			 size_t size, bool *is_cut)
{
	int fd = keeper_open_proc(keeper, pid, "mem");
	ssize_t got = fd < 0 ? -1 : pread(fd, text, size - 1, (off_t)address);

	if (fd >= 0)
		close(fd);
	if (got <= 0)
		return -1;
	*is_cut = !memchr(text, '\0', (size_t)got);
	text[got] = '\0';
	return (ssize_t)strlen(text);
}

int keeper_open_in_root(struct keeper *keeper, pid_t pid, const char *path)
{
	return opens_files(keeper) ? ask(keeper, KEEPER_OPEN_IN_ROOT, pid, path)
				   : note_result(keeper, open_in_process_root(pid, path));
}

int keeper_attach_uprobe(struct keeper *keeper, const char *program, int file_fd,
			 const struct uprobe_site *site, struct error *err)
{
	struct keeper_request request = { .operation = KEEPER_ATTACH_UPROBE, .uprobe = *site };

	return exchange(keeper, &request, program, file_fd, err);
}

bool keeper_detach_uprobe(struct keeper *keeper, int id, int64_t unseen_until_ns)
{
	struct keeper_request request = { .operation = KEEPER_DETACH_UPROBE,
					  .number = id,
					  .unseen_until_ns = unseen_until_ns };
	struct error ignored;

	return exchange(keeper, &request, "", -1, &ignored) > 0;
}

void keeper_detach_all(struct keeper *keeper)
{
	ask(keeper, KEEPER_DETACH_ALL, 0, "");
}

int keeper_signal_app(struct keeper *keeper, int signal_number)
{
	return ask(keeper, KEEPER_SIGNAL_APP, signal_number, "");
}

bool keeper_got_signal(struct keeper *keeper, int signal_number)
{
	return ask(keeper, KEEPER_TAKE_SIGNAL, signal_number, "") == 0;
}
