/* Chooses the build of the BPF programs, fits it to the plan and the kernel, and loads it. */
#pragma once

#include <bpf/libbpf.h>

#include "base/error.h"
#include "record/keeper/plan.h"

struct programs {
	struct bpf_object *object;
	struct kernel_fit fit;
	bool has_uprobes;
	bool has_uprobe_links; /* then a uprobe takes no capability */
};

/* Whether the kernel lacks any of these, which are made of enum kernel_feature. */
static inline bool programs_lack(const struct programs *programs, uint32_t features)
{
	return programs->fit.missing_features & features;
}

/* Differs between builds whose BPF programs differ. */
uint64_t programs_fingerprint(void);

int programs_load(const struct attach_plan *plan, struct programs *programs, struct error *err);

/* NULL unless it is loaded. */
struct bpf_program *programs_find(const struct programs *programs, const char *name);
/* The descriptor stays theirs. */
int programs_map_fd(const struct programs *programs, const char *name);

bool program_is_uprobe(const struct bpf_program *program);

/* Runs a program that hooks nothing. Returns its result, or a negative errno. */
int program_run(const struct bpf_program *program, uint64_t argument);
