#include "record/stacks/unwind/x86_frame.h"

enum {
	RBX = 3,
	RSP = 4,
	RBP = 5,
	NO_REGISTER = 16
};

#define MAX_FRAME_BYTES (1 << 30)

static void set_sp(struct x86_frame *frame, int32_t base, int64_t raised)
{
	int64_t depth = base - raised;

	/* Only a new thread takes more off its stack than it put there. */
	frame->is_first |= base && depth < 8;
	frame->sp = base && depth > 0 && depth < MAX_FRAME_BYTES ? (int32_t)depth : 0;
}

static void push(struct x86_frame *frame, unsigned int source)
{
	set_sp(frame, frame->sp, -8);
	if (source == RBP && !frame->saved_fp)
		frame->saved_fp = frame->sp;
	if (source == RBX && !frame->saved_bx)
		frame->saved_bx = frame->sp;
}

static void pop(struct x86_frame *frame, unsigned int target)
{
	if (target == RBP && frame->saved_fp == frame->sp)
		frame->saved_fp = frame->fp = 0;
	if (target == RBX && frame->saved_bx == frame->sp)
		frame->saved_bx = 0;
	set_sp(frame, frame->sp, 8);
}

static void move(struct x86_frame *frame, unsigned int target, unsigned int source, int64_t plus)
{
	if (target == RBP && source == RSP && !plus)
		frame->fp = frame->sp;
	else if (target == RSP)
		set_sp(frame, source == RSP ? frame->sp : source == RBP ? frame->fp : 0, plus);
}

static void compute(struct x86_frame *frame, const struct x86_instruction *instruction)
{
	enum {
		ADD = 0,
		SUBTRACT = 5,
		COMPARE = 7
	};
	unsigned int direct = instruction->mode == 3 ? instruction->rm : NO_REGISTER;
	unsigned int operation = instruction->reg & 7;

	switch (instruction->opcode) {
	case 0x81:
	case 0x83:
		if (operation == ADD || operation == SUBTRACT)
			move(frame, direct, direct,
			     operation == ADD ? instruction->immediate : -instruction->immediate);
		else if (operation != COMPARE)
			move(frame, direct, NO_REGISTER, 0);
		break;
	case 0x89:
		move(frame, direct, instruction->reg, 0);
		break;
	case 0x8b:
		move(frame, instruction->reg, direct, 0);
		break;
	case 0x8d:
		move(frame, instruction->reg,
		     instruction->is_indexed || instruction->is_pc_relative ? NO_REGISTER
									    : instruction->rm,
		     instruction->displacement);
		break;
	case 0x01:
	case 0x21:
	case 0x29:
		move(frame, direct, NO_REGISTER, 0);
		break;
	case 0x03:
	case 0x23:
	case 0x2b:
		move(frame, instruction->reg, NO_REGISTER, 0);
		break;
	default:
		break;
	}
}

void x86_frame_apply(struct x86_frame *frame, const struct x86_instruction *instruction)
{
	unsigned int opcode = instruction->opcode;

	if (opcode >= 0x50 && opcode <= 0x57) {
		push(frame, instruction->rm);
	} else if (opcode >= 0x58 && opcode <= 0x5f) {
		pop(frame, instruction->rm);
	} else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
		   (opcode == 0xff && (instruction->reg & 7) == 6)) {
		push(frame, NO_REGISTER);
	} else if (opcode == 0x8f || opcode == 0x9d) {
		pop(frame, NO_REGISTER);
	} else if (opcode == 0xc9) {
		move(frame, RSP, RBP, 0);
		pop(frame, RBP);
	} else if (instruction->wide) {
		compute(frame, instruction);
	}
}

struct unwind_rule x86_frame_rule(const struct x86_frame *frame)
{
	struct unwind_rule rule = rule_frameless(frame->sp - 8);

	if (frame->is_first)
		return rule_end();
	if (!frame->sp && !frame->fp)
		return (struct unwind_rule){ .kind = RULE_NONE };
	if (!frame->sp)
		rule.cfa = value_sum(UNWIND_FP, frame->fp);
	if (frame->saved_fp)
		rule.fp = value_load(UNWIND_CFA, -frame->saved_fp);
	if (frame->saved_bx)
		rule.aux = value_load(UNWIND_CFA, -frame->saved_bx);
	return rule;
}
