/* Works out the frames of compiled x86-64 code that has no call frame information. */
#pragma once

#include "record/stacks/unwind/cfi.h"
#include "record/stacks/unwind/x86_frame.h"

struct x86_flow;

struct x86_flow *x86_flow_new(const struct elf_file *file, const struct cfi *cfi);
void x86_flow_free(struct x86_flow *flow);

/* Follows the code from there, and the functions that it calls. */
void x86_flow_follow(struct x86_flow *flow, uint64_t address, struct x86_frame frame);

/* Covers a whole section, which must hold nothing but ordinary functions. */
void x86_flow_cover(struct x86_flow *flow, struct address_range section);

/* Passes on the rule of each instruction that was reached, in order of address. */
void x86_flow_each(struct x86_flow *flow,
		   void (*visit)(void *context, struct address_range range,
				 const struct unwind_rule *rule),
		   void *context);
