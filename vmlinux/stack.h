/* The kernel's fields that taking a stack reads. */
#pragma once

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct xol_area___stack {
	unsigned long vaddr;
};

struct uprobes_state___stack {
	struct xol_area___stack *xol_area;
};

struct mm_struct___stack {
	unsigned long start_code;
	unsigned long start_stack;
	struct uprobes_state___stack uprobes_state;
};

struct return_instance___stack {
	unsigned long stack;
	unsigned long orig_ret_vaddr;
	struct return_instance___stack *next;
};

struct uprobe_task___stack {
	unsigned long vaddr;
	struct return_instance___stack *return_instances;
};

struct thread_struct___stack {
#ifdef __TARGET_ARCH_arm64
	struct {
		unsigned long tp_value;
	} uw;
#else
	unsigned long fsbase;
#endif
};

struct task_struct___stack {
	unsigned int flags;
	struct mm_struct___stack *mm;
	unsigned int in_execve : 1;
	int pid;
	int tgid;
	struct task_struct___stack *group_leader;
	__u64 start_time;
	__u64 self_exec_id;
	unsigned long sas_ss_sp;
	unsigned long sas_ss_size;
	struct uprobe_task___stack *utask;
	struct thread_struct___stack thread;
};

#pragma clang attribute pop

#define STACK_PF_IO_WORKER 0x00000010
#define STACK_PF_KTHREAD 0x00200000
