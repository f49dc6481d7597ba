/* Storage of the current task's own, for programs that can be preempted. */
#pragma once

#include "common.h"

#define STORAGE_PATIENCE_NS 500000000ULL

/*
 * Defines NAME(), which returns the storage or NULL. Some kernels make none on a CPU where another
 * task was preempted in the middle of doing so. That one goes on once this one's turn is over.
 */
#define DEFINE_OWN_STORAGE(name, map)                                                 \
	static __always_inline void *name##_try(void)                                 \
	{                                                                             \
		return bpf_task_storage_get(&(map), bpf_get_current_task_btf(), NULL, \
					    BPF_LOCAL_STORAGE_GET_F_CREATE);          \
	}                                                                             \
	static long name##_again(__u32 index, const __u64 *until_ns)                  \
	{                                                                             \
		return name##_try() || bpf_ktime_get_ns() > *until_ns;                \
	}                                                                             \
	static __always_inline void *name(void)                                       \
	{                                                                             \
		void *storage = name##_try();                                         \
		__u64 until_ns;                                                       \
                                                                                      \
		if (storage)                                                          \
			return storage;                                               \
		until_ns = bpf_ktime_get_ns() + STORAGE_PATIENCE_NS;                  \
		bpf_loop(1 << 23, name##_again, &until_ns, 0);                        \
		return name##_try();                                                  \
	}
