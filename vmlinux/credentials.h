/* Kernel types that say whose a task is. See vmlinux.h. */
#pragma once

#include "vmlinux.h"

#define DUMPABLE_MASK 3
#define DUMPABLE_BY_OWNER 1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	u32 val;
} kernel_id;

struct cred {
	kernel_id uid, gid, suid, sgid, euid, egid;
	struct {
		u64 val;
	} cap_permitted;
};

enum task_dumpable {
	TASK_DUMPABLE_OFF
};

struct task_exec_state {
	enum task_dumpable dumpable;
};

struct task_struct___owner {
	const struct cred *real_cred;
	struct task_exec_state *exec_state;
};

/* Older kernels keep the same in the low bits of these. */
struct mm_struct___word {
	unsigned long flags;
};

struct mm_struct___bitmap {
	struct {
		unsigned long __mm_flags[1];
	} flags;
};

#pragma clang attribute pop
