#include "record/stacks/unwind/expression.h"

#include <dwarf.h>

#define MAX_OPERANDS 16
#define X86_PC_REGISTER 16

static uint64_t slot_plus(const struct unwind_registers *registers, uint64_t slot, uint64_t offset)
{
	if (!UNWIND_ARM64 && slot == X86_PC_REGISTER)
		return registers->pc + offset;
	if (slot >= UNWIND_SLOTS || !(registers->known >> slot & 1))
		return UNWIND_UNREADABLE;
	return registers->slots[slot] + offset;
}

/* Returns false if the operation is not one that only pushes. */
static bool evaluate_operand(const Dwarf_Op *op, const struct unwind_registers *registers,
			     uint64_t *value)
{
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*value = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*value = op->number;
	else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		*value = slot_plus(registers, op->atom - DW_OP_breg0, op->number);
	else if (op->atom == DW_OP_bregx && op->number < UNWIND_CFA)
		*value = slot_plus(registers, op->number, op->number2);
	else if (op->atom == DW_OP_call_frame_cfa)
		*value = slot_plus(registers, UNWIND_CFA, 0);
	else
		return false;
	return true;
}

static uint64_t combine(uint8_t atom, uint64_t left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	case DW_OP_ge:
		return (int64_t)left >= (int64_t)right;
	case DW_OP_drop:
		return left;
	default:
		return UNWIND_UNREADABLE;
	}
}

uint64_t expression_value(const Dwarf_Op *ops, size_t count,
			  const struct unwind_registers *registers, const struct stack_copy *stack)
{
	uint64_t operands[MAX_OPERANDS], value = UNWIND_UNREADABLE;
	size_t depth = 0;

	for (size_t i = 0; i < count; i++) {
		const Dwarf_Op *op = &ops[i];

		if (evaluate_operand(op, registers, &value)) {
			if (depth == MAX_OPERANDS)
				return UNWIND_UNREADABLE;
		} else if (depth && op->atom == DW_OP_deref) {
			value = stack_copy_read(stack, operands[--depth]);
		} else if (depth && op->atom == DW_OP_plus_uconst) {
			value = operands[--depth] + op->number;
		} else if (depth >= 2) {
			depth -= 2;
			value = combine(op->atom, operands[depth], operands[depth + 1]);
		} else {
			return UNWIND_UNREADABLE;
		}
		if (value == UNWIND_UNREADABLE)
			break;
		operands[depth++] = value;
	}
	return value;
}

uint64_t expression_at_location(const Dwarf_Op *ops, size_t count,
				const struct unwind_registers *registers,
				const struct stack_copy *stack)
{
	if (count == 1 && ops->atom == DW_OP_regx)
		return slot_plus(registers, ops->number, 0);
	if (count && ops[count - 1].atom == DW_OP_stack_value)
		return expression_value(ops, count - 1, registers, stack);
	return stack_copy_read(stack, expression_value(ops, count, registers, stack));
}
