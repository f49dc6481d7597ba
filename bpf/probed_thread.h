/*
 * What the programs on uprobes know of a traced thread. They keep out of task storage: they can be
 * preempted in there, and many kernels then deny it to all the hooks on that CPU.
 */
#pragma once

#include "common.h"

struct probed_thread {
	__u32 serial, pid;
	__u64 regions_paid_ns, barriers_paid_ns; /* its accounts with the OpenMP probes */
	bool has_room;
};

enum probe_room_use {
	ROOM_FOR_MARKS,
	ROOM_FOR_KUPL,
	ROOM_USES,
};

struct probe_room_key {
	__u32 serial, use;
};

/* A page, with the kernel's own share. */
struct probe_room {
	__u64 words[496];
};

/* By the address of the task. */
MAP_OF(probed_threads, BPF_MAP_TYPE_HASH, __u64, struct probed_thread, 1, BPF_F_NO_PREALLOC);
MAP_OF(probe_room, BPF_MAP_TYPE_HASH, struct probe_room_key, struct probe_room, 1,
       BPF_F_NO_PREALLOC);
MAP_OF(empty_room, BPF_MAP_TYPE_ARRAY, __u32, struct probe_room, 1, 0);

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
	for (__u32 use = 0; use < ROOM_USES && thread->has_room; use++)
		bpf_map_delete_elem(&probe_room, &(struct probe_room_key){ thread->serial, use });
	bpf_map_delete_elem(&probed_threads, &task);
}

/* NULL for a thread that is not traced. */
static __always_inline struct probed_thread *probed_thread(void)
{
	__u64 task = bpf_get_current_task();

	return bpf_map_lookup_elem(&probed_threads, &task);
}

/* Memory of the thread's own, zeroed when it first asks. NULL if there is none left. */
static __always_inline void *room_of(struct probed_thread *thread, enum probe_room_use use)
{
	struct probe_room_key key = { thread->serial, use };
	void *room = bpf_map_lookup_elem(&probe_room, &key);
	const void *empty;

	if (room)
		return room;
	empty = bpf_map_lookup_elem(&empty_room, &(__u32){ 0 });
	if (!empty)
		return NULL;
	thread->has_room = true;
	bpf_map_update_elem(&probe_room, &key, empty, BPF_NOEXIST);
	return bpf_map_lookup_elem(&probe_room, &key);
}
