/* What this kernel can do. Features are probed for, never inferred from a version. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "kernel_features.h"

/* Names features that are to be taken for missing, so that their fallbacks can be tried. */
#define WITHOUT_VARIABLE "UNSPOOL_WITHOUT"

enum resume_hook {
	RESUME_AT_TRACEPOINT,
	RESUME_AT_KPROBE,
	RESUME_UNSEEN
};

/* Whether it has what even the fallbacks need, all of which Linux 5.10 has. */
bool kernel_has_bpf_basics(void);
/* Whether BPF's maps count as locked memory, as they do before Linux 5.11. */
bool kernel_locks_maps(void);
bool kernel_has_uprobes(void);
enum resume_hook kernel_resume_hook(void);

/* A set of enum kernel_feature, with the unwanted ones. Takes the privileges to load a program. */
uint32_t kernel_missing_features(uint32_t unwanted);

/* From names with commas between them, or "all". `text` may be NULL. */
int features_parse(const char *text, uint32_t *set, struct error *err);
/* The other way, for g_free. */
char *features_names(uint32_t set);

/* The number in a file such as /proc/sys/kernel/kptr_restrict. */
int kernel_setting(const char *name, int fallback);

/* Fails, with the cause and the remedy, if this kernel cannot run the BPF programs. */
int check_kernel_runs_bpf(struct error *err);
/* The same if this process may not load them. */
int check_may_load_bpf(struct error *err);
