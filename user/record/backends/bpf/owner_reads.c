#include "record/backends/bpf/owner_reads.h"

#include <unistd.h>

#include "futex_owner.h"

/* A process's memory is opened at the first read, and most futexes need none. */
struct lock_memory {
	struct keeper *keeper;
	pid_t pid, opened_pid;
	int fd;
};

static void close_memory(const struct lock_memory *memory)
{
	if (memory->fd >= 0)
		close(memory->fd);
}

static __u64 lock_word(struct lock_memory *memory, __u64 address, __u32 size)
{
	__u64 word = 0;

	if (memory->opened_pid != memory->pid) {
		close_memory(memory);
		memory->fd = keeper_open_proc(memory->keeper, memory->pid, "mem");
		memory->opened_pid = memory->pid;
	}
	return pread(memory->fd, &word, size, (off_t)address) == size ? word : 0;
}

void read_owners(struct recording *recording, struct thread_event *events, size_t count)
{
	struct lock_memory memory = { .keeper = recording->keeper, .fd = -1 };

	for (struct thread_event *event = events; event < events + count; event++) {
		const __u32 known = event->reason.owner;

		if (!event->wants_owner)
			continue;
		memory.pid = (pid_t)event->identity.pid;
		find_futex_owner(&event->reason, event->futex_operation, event->futex_value,
				 &memory);
		if (event->reason.owner != known)
			keeper_map_update(recording->keeper, "read_owners", &event->header.thread,
					  &event->reason.owner);
	}
	close_memory(&memory);
}
