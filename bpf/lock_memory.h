/* How the kernel side reads a lock for futex_owner.h. */
#pragma once

#include "common.h"
#include "futex_owner.h"

struct lock_memory {
	struct task_struct *task;
	bool is_other; /* not the current thread, so reading may sleep; known when compiling */
};

static __always_inline __u64 lock_word(struct lock_memory *memory, __u64 address, __u32 size)
{
	__u64 word = 0;

	if (memory->is_other)
		bpf_copy_from_user_task(&word, size, (const void *)address, memory->task, 0);
	else
		bpf_probe_read_user(&word, size, (const void *)address);
	return word;
}
