/* The kernel's side of the walk of CPython's frames. It also reads who holds its GIL. */
#pragma once

#include "stack_scratch.h"

/* By image and thread: the address of the pointer that last led to the thread's state. */
MAP_OF(python_threads, BPF_MAP_TYPE_LRU_HASH, __u64, __u64, 4096, 0);

static __always_inline __u64 python_recall_thread(__u64 key)
{
	const __u64 *link = bpf_map_lookup_elem(&python_threads, &key);

	return link ? *link : 0;
}

static __always_inline void python_note_thread(__u64 key, __u64 link)
{
	bpf_map_update_elem(&python_threads, &key, &link, BPF_ANY);
}

static __always_inline bool script_code_is_known(struct unwind_memory *memory, __u64 id)
{
	const __u64 *seen = stack_seen_slot(id);

	return !seen || *seen == id;
}

static __always_inline bool script_code_send(struct unwind_memory *memory, __u64 size)
{
	__u64 *seen = stack_seen_slot(memory->scratch->code.id);

	if (!seen ||
	    !stack_send(handle_of(memory->scratch), STACK_EVENT_SCRIPT_CODE, size, SEND_LATER))
		return false;
	*seen = memory->scratch->code.id;
	return true;
}

#define WALK_FUNCTION __noinline
#include "unwind/python_walk.h"

/*
 * The pthread_t of the GIL's holder, or 0. `word` is in the GIL's condition variable, 32 or 40
 * bytes in as glibc's version has it. Just before that are the holder, a flag and a count.
 */
static __always_inline __u64 python_gil_holder(const struct python_layout *layout, __u64 word)
{
	__u64 before[3] = {}, thread_id = 0;

	bpf_probe_read_user(before, sizeof(before), (const void *)((word & ~7ULL) - 64));
	if ((__u32)before[1] != 1 && (__u32)before[2] != 1)
		return 0;
	bpf_probe_read_user(&thread_id, sizeof(thread_id),
			    (const void *)(((__u32)before[1] == 1 ? before[0] : before[1]) +
					   layout->thread_id));
	return thread_id;
}
