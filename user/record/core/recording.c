#include "record/core/recording.h"

#include <sys/epoll.h>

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

int64_t recording_stack(struct recording *recording, uint64_t key)
{
	int64_t id;

	if (!key || !recording->backend->uses_bpf)
		return (int64_t)key;
	id = stacks_resolve(recording->stacks, key);
	if (!id && !stacks_withdrew(recording->stacks, key))
		recording_count_loss(recording, "order_of_stacks", 1,
				     "these events came before their stacks, and have none");
	return id;
}
