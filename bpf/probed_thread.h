/*
 * What the programs on uprobes know of a traced thread. They keep out of task storage: they can be
 * preempted in there, and many kernels then deny it to all the hooks on that CPU.
 */
#pragma once

#include "common.h"

struct probed_thread {
	__u32 serial, pid;
	__u64 region_budget_ns, barrier_budget_ns; /* see is_within_budget() */
	__u64 held_ns, released_ns;		   /* its last hold by the holder; see hold.h */
	__u64 text_budget_ns;			   /* limits the holds for a mark's text */
	bool has_scratch;
};

enum probe_scratch_use {
	SCRATCH_FOR_MARKS,
	SCRATCH_FOR_KUPL,
	SCRATCH_USES,
};

struct probe_scratch_key {
	__u32 serial, use;
};

/* With the kernel's header for a map element, this fills one page. */
struct probe_scratch {
	__u64 words[496];
};

/* By the address of the task. */
MAP_OF(probed_threads, BPF_MAP_TYPE_HASH, __u64, struct probed_thread, 1, BPF_F_NO_PREALLOC);
MAP_OF(probe_scratch, BPF_MAP_TYPE_HASH, struct probe_scratch_key, struct probe_scratch, 1,
       BPF_F_NO_PREALLOC);
MAP_OF(empty_scratch, BPF_MAP_TYPE_ARRAY, __u32, struct probe_scratch, 1, 0);

static __always_inline void begin_probed_thread(struct task_struct *task, __u32 serial, __u32 pid)
{
	struct probed_thread thread;

	if (!settings.has_uprobes)
		return;
	__builtin_memset(&thread, 0, sizeof(thread));
	thread.serial = serial;
	thread.pid = pid;
	if (bpf_map_update_elem(&probed_threads, &task, &thread, BPF_ANY))
		count_loss(LOSS_PROBED_THREAD);
}

static __always_inline void end_probed_thread(struct task_struct *task)
{
	const struct probed_thread *thread =
		settings.has_uprobes ? bpf_map_lookup_elem(&probed_threads, &task) : NULL;

	if (!thread)
		return;
	for (__u32 use = 0; use < SCRATCH_USES && thread->has_scratch; use++)
		bpf_map_delete_elem(&probe_scratch,
				    &(struct probe_scratch_key){ thread->serial, use });
	bpf_map_delete_elem(&probed_threads, &task);
}

/* NULL for a thread that is not traced. */
static __always_inline struct probed_thread *probed_thread(void)
{
	__u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&probed_threads, &task);
}

/* Returns false if it cannot be read. Only a sleepable program can bring in an untouched page. */
static __always_inline bool read_from_app(void *to, __u32 size, __u64 address)
{
	if (lacks(FEATURE_SLEEPABLE_UPROBES))
		return !bpf_probe_read_user(to, size, (const void *)address);
	return !bpf_copy_from_user(to, size, (const void *)address);
}

/* Memory of the thread's own, zeroed when it first asks. NULL if there is none left. */
static __always_inline void *scratch_of(struct probed_thread *thread, enum probe_scratch_use use)
{
	struct probe_scratch_key key = { thread->serial, use };
	void *scratch = bpf_map_lookup_elem(&probe_scratch, &key);
	const void *empty;

	if (scratch)
		return scratch;
	empty = bpf_map_lookup_elem(&empty_scratch, &(__u32){ 0 });
	if (!empty)
		return NULL;
	thread->has_scratch = true;
	bpf_map_update_elem(&probe_scratch, &key, empty, BPF_NOEXIST);
	return bpf_map_lookup_elem(&probe_scratch, &key);
}
