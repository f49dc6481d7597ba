#include "record/stacks/unwind/x86_frame.h"

#include <glib.h>

#define RBX ZYDIS_REGISTER_RBX
#define RSP ZYDIS_REGISTER_RSP
#define RBP ZYDIS_REGISTER_RBP
#define NO_REGISTER ZYDIS_REGISTER_NONE
#define MAX_FRAME_BYTES (1 << 30)

static void set_sp(struct x86_frame *frame, int32_t base, int64_t raised)
{
	int64_t depth = base - raised;

	/* Only a new thread takes more off its stack than it put there. */
	frame->is_first |= base && depth < 8;
	frame->sp = base && depth > 0 && depth < MAX_FRAME_BYTES ? (int32_t)depth : 0;
}

static void push(struct x86_frame *frame, ZydisRegister source)
{
	set_sp(frame, frame->sp, -8);
	if (source == RBP && !frame->saved_fp)
		frame->saved_fp = frame->sp;
	if (source == RBX && !frame->saved_bx)
		frame->saved_bx = frame->sp;
}

static void pop(struct x86_frame *frame, ZydisRegister target)
{
	if (target == RBP && frame->saved_fp == frame->sp)
		frame->saved_fp = frame->fp = 0;
	if (target == RBX && frame->saved_bx == frame->sp)
		frame->saved_bx = 0;
	set_sp(frame, frame->sp, 8);
}

static void move(struct x86_frame *frame, ZydisRegister target, ZydisRegister source, int64_t plus)
{
	if (target == RBP && source == RSP && !plus)
		frame->fp = frame->sp;
	else if (target == RSP)
		set_sp(frame, source == RSP ? frame->sp : source == RBP ? frame->fp : 0, plus);
}

static ZydisRegister register_of(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : NO_REGISTER;
}

void x86_frame_apply(struct x86_frame *frame, const struct x86_instruction *instruction)
{
	const ZydisDecodedInstruction *decoded = &instruction->decoded;
	ZydisDecodedOperand operands[2] = { 0 };
	const ZydisDecodedOperand *from = &operands[1];
	ZydisRegister first;

	ZydisDecoderDecodeOperands(&instruction->decoder, &instruction->context, decoded, operands,
				   MIN(decoded->operand_count_visible, 2));
	first = register_of(&operands[0]);
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
	case ZYDIS_MNEMONIC_PUSHFQ:
		push(frame, first);
		break;
	case ZYDIS_MNEMONIC_POP:
	case ZYDIS_MNEMONIC_POPFQ:
		pop(frame, first);
		break;
	case ZYDIS_MNEMONIC_LEAVE:
		move(frame, RSP, RBP, 0);
		pop(frame, RBP);
		break;
	case ZYDIS_MNEMONIC_MOV:
		move(frame, first, register_of(from), 0);
		break;
	case ZYDIS_MNEMONIC_LEA:
		move(frame, first, from->mem.index ? NO_REGISTER : from->mem.base,
		     from->mem.disp.value);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (from->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			move(frame, first, NO_REGISTER, 0);
		else if (decoded->mnemonic == ZYDIS_MNEMONIC_ADD)
			move(frame, first, first, from->imm.value.s);
		else
			move(frame, first, first, -from->imm.value.s);
		break;
	default:
		if (operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			move(frame, first, NO_REGISTER, 0);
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
