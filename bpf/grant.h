/* Under an administrator's grant, only tasks that the user could debug are followed. */
#pragma once

#include "common.h"
#include "credentials.h"

static __always_inline bool is_dumpable(struct task_struct *task)
{
	const struct task_struct___owner *owned = (const void *)task;
	const struct mm_struct___word *word = (const void *)BPF_CORE_READ(task, mm);
	const struct mm_struct___bitmap *bitmap = (const void *)word;
	__u32 flags = 0;

	if (bpf_core_field_exists(owned->exec_state))
		flags = BPF_CORE_READ(owned, exec_state, dumpable);
	else if (bpf_core_field_exists(word->flags))
		flags = BPF_CORE_READ(word, flags);
	else
		bpf_core_read(&flags, sizeof(flags), &bitmap->flags);
	return (flags & DUMPABLE_MASK) == DUMPABLE_BY_OWNER;
}

/* Global, to be verified once. */
__noinline int belongs_to_user(__u64 task_address)
{
	const struct task_struct___owner *owned = (const void *)task_address;
	const struct cred *cred = BPF_CORE_READ(owned, real_cred);
	const __u32 uid = settings.grant.uid;
	const __u32 gid = settings.grant.gid;
	__u64 capabilities = 1;

	bpf_core_read(&capabilities, sizeof(capabilities), &cred->cap_permitted);
	return !capabilities && BPF_CORE_READ(cred, uid.val) == uid &&
	       BPF_CORE_READ(cred, euid.val) == uid && BPF_CORE_READ(cred, suid.val) == uid &&
	       BPF_CORE_READ(cred, gid.val) == gid && BPF_CORE_READ(cred, egid.val) == gid &&
	       BPF_CORE_READ(cred, sgid.val) == gid && is_dumpable((void *)task_address);
}

static __always_inline bool may_follow(struct task_struct *task)
{
	__u64 address = 0;

	if (!settings.grant.confines)
		return true;
	/* The verifier lets a pointer be passed as a number once it has been copied. */
	bpf_probe_read_kernel(&address, sizeof(address), &task);
	return belongs_to_user(address);
}

/* An exec changes the credentials some time before its hook can stop tracing the thread. */
static __always_inline bool has_gained_privileges(struct task_struct *task)
{
	return settings.grant.confines && BITFIELD(task, in_execve) && !may_follow(task);
}
