#include "record/core/recording.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "record/collector/description.h"
#include "record/core/backend.h"
#include "record/core/source.h"
#include "record/threads/dispatch.h"

static int access_map(void *keeper, const char *name)
{
	return keeper_map(keeper, name);
}

static int access_mapped(void *keeper, pid_t pid, const struct code_mapping *mapping)
{
	return keeper_open_mapped(keeper, pid, mapping->start, mapping->end, mapping->inode,
				  mapping->path);
}

static int access_proc(void *keeper, pid_t pid, const char *name)
{
	return keeper_open_proc(keeper, pid, name);
}

static int access_in_root(void *keeper, pid_t pid, const char *path)
{
	return keeper_open_in_root(keeper, pid, path);
}

static int start_stacks(struct recording *recording, struct error *err)
{
	struct stacks_setup setup = {
		.writer = recording->writer,
		.access = { .context = recording->keeper,
			    .bpf_map = access_map,
			    .open_mapped = access_mapped,
			    .open_proc = access_proc,
			    .open_in_root = access_in_root },
		.head_start = recording->head_start,
		.depth = (unsigned int)recording->config->depth,
		.symbol_path = recording->config->symbol_path,
	};

	return stacks_new(&setup, &recording->stacks, err);
}

int recording_start(struct recording *recording, struct error *err)
{
	int rc;

	recording->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (recording->epoll_fd < 0)
		return fail(err, -errno, "cannot wait for events: %s; raise `ulimit -n`",
			    strerror(errno));
	clocks_init(&recording->clocks);
	threads_init(&recording->threads);
	recording->queue = queue_new();
	read_online_cpus(recording->online_cpus);
	recording->start_ns = recording_now(recording);
	describe_recording(recording);

	rc = start_stacks(recording, err);
	if (!rc)
		rc = sources_start(recording, err);
	if (!rc && recording->backend)
		rc = recording->backend->start(recording, err);
	keeper_settle(recording->keeper);
	if (!rc)
		rc = sources_ready(recording, err);
	return rc ? rc : session_flush(recording->writer, err);
}

void recording_watch(struct recording *recording, int fd)
{
	struct epoll_event wanted = { .events = EPOLLIN | EPOLLET };

	epoll_ctl(recording->epoll_fd, EPOLL_CTL_ADD, fd, &wanted);
}

void recording_discover(struct recording *recording, pid_t pid, pid_t tid)
{
	const struct process *process = process_by_pid(&recording->threads, pid);

	if (recording->backend->discover && pid > 0 && tid > 0 &&
	    !(process && thread_by_inner_tid(process, tid)))
		recording->backend->discover(recording, pid, tid);
}

void recording_count_loss(struct recording *recording, const char *what, int64_t count,
			  const char *detail)
{
	recording->losses += count;
	session_count_loss(recording->writer, what, count, detail);
}

int64_t thread_stack(struct recording *recording, const struct thread *thread, uint64_t key)
{
	if (!key || !recording->backend->has_stack_keys)
		return (int64_t)key;
	return stacks_resolve(recording->stacks, thread->process->pid, key);
}

void recording_drain(struct recording *recording)
{
	const struct backend *backend = recording->backend;
	uint64_t until_ns;

	if (!backend)
		return;
	until_ns = backend->gather(recording);
	sources_gather(recording);
	recording->events +=
		(int64_t)queue_release(recording->queue, until_ns, dispatch_event, recording);
	if (backend->after_drain)
		backend->after_drain(recording);
}

static void account(struct recording *recording)
{
	if (recording->backend)
		recording->backend->snapshot(recording);
	sources_tick(recording);
}

int recording_tick(struct recording *recording, struct error *err)
{
	bool ends_segment;
	int rc;

	account(recording);
	threads_write(recording);
	ends_segment = session_segment_is_full(recording->writer);
	stacks_flush(recording->stacks, ends_segment);
	rc = session_flush(recording->writer, err);
	return !rc && ends_segment ? session_next_segment(recording->writer, err) : rc;
}

void recording_finish(struct recording *recording)
{
	recording->closing_ns = recording_now(recording);
	account(recording);
	/* Ahead of what the sources have left, which is shed if the disk is full. */
	session_flush(recording->writer, &(struct error){ 0 });
	sources_finish(recording);
	session_set(recording->writer, "end_ns", "%" PRId64,
		    recording_time(recording, recording_now(recording)));
	threads_write(recording);
	stacks_flush(recording->stacks, true);
}

void recording_clear(struct recording *recording)
{
	if (!recording->queue)
		return;
	if (recording->backend_state)
		recording->backend->free(g_steal_pointer(&recording->backend_state));
	g_clear_pointer(&recording->stacks, stacks_free);
	threads_clear(&recording->threads);
	g_clear_pointer(&recording->queue, queue_free);
	close(recording->epoll_fd);
}
