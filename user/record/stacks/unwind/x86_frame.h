/* What x86-64 instructions do to a function's frame. */
#pragma once

#include "record/stacks/unwind/rules.h"
#include "record/stacks/unwind/x86_decode.h"

/* Each is a distance below the CFA, or 0 for "not known" and "not saved". */
struct x86_frame {
	int32_t sp, fp;
	int32_t saved_fp, saved_bx;
	bool is_first; /* of a thread: nothing called it */
};

#define X86_FRAME_AT_ENTRY ((struct x86_frame){ .sp = 8 })

void x86_frame_apply(struct x86_frame *frame, const struct x86_instruction *instruction);
struct unwind_rule x86_frame_rule(const struct x86_frame *frame);
