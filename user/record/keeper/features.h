/* What this kernel and this user can do. Features are probed for, never inferred from a version. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"

enum resume_hook {
	RESUME_AT_TRACEPOINT,
	RESUME_AT_KPROBE,
	RESUME_UNSEEN
};

bool kernel_has_btf(void);
bool kernel_has_bpf_features(void);
bool kernel_has_uprobes(void);
enum resume_hook kernel_resume_hook(void);

/* The number in a file such as /proc/sys/kernel/kptr_restrict. */
int kernel_setting(const char *name, int fallback);

/* Fails, with the cause and the remedy, if the BPF programs cannot be loaded by this process. */
int check_bpf_is_usable(struct error *err);
