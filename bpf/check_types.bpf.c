/* Tells whether the types in a user's BTF file are this kernel's. The keeper runs it once. */
#include "descriptors.h"
#include "pids.h"
#include "stack_thread.h"

#if FALLBACKS

/* Each field that is tried lies after many that a kernel's configuration may add. */
SEC("raw_tp")
int BPF_PROG(check_types, __u64 thread_pointer)
{
	const __u64 numbers = bpf_get_current_pid_tgid();
	struct task_struct *task = current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *number = number_at(pid, 0);
	struct cgroup *cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
	__u64 name = 0;

	bpf_get_current_comm(&name, sizeof(name));
	return BPF_CORE_READ(task, pid) == (int)numbers &&
	       BPF_CORE_READ(task, group_leader, tgid) == (int)(numbers >> 32) &&
	       BPF_CORE_READ(number, nr) == (int)numbers &&
	       (__u32)kernel_word((__u64)&task->comm) == (__u32)name &&
	       BPF_CORE_READ(cgroup, self.cgroup) == cgroup &&
	       BPF_CORE_READ(task, mm, arg_start) - BPF_CORE_READ(task, mm, start_stack) <
		       8 << 20 &&
	       stack_thread_pointer(task) == thread_pointer;
}

#endif
