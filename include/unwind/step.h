/* One step from a frame to its caller. The kernel and the collector both run this code. */
#pragma once

#include "unwind/rule.h"

/* Each side defines these for itself. A word that cannot be read is UNWIND_UNREADABLE. */
struct unwind_memory;
static __u64 unwind_read(struct unwind_memory *memory, __u64 address);

UNWIND_INLINE __u64 unwind_evaluate(const struct unwind_value *value,
				    const struct unwind_registers *registers,
				    struct unwind_memory *memory)
{
	__u64 base = value->base;
	__u64 result;

	if (value->how == VALUE_UNKNOWN || base >= UNWIND_SLOTS || !(registers->known >> base & 1))
		return UNWIND_UNREADABLE;
	result = registers->slots[base] + value->offset;
	if (value->how == VALUE_SUM)
		return result;
	result = unwind_read(memory, result);
	return result == UNWIND_UNREADABLE ? result : result + value->addend;
}

/* The rule is not RULE_COMPLEX. */
UNWIND_INLINE enum unwind_outcome unwind_step(const struct unwind_rule *rule,
					      struct unwind_registers *registers,
					      struct unwind_memory *memory)
{
	__u64 cfa, pc, fp, aux;

	if (rule->kind == RULE_END ||
	    (rule->kind == RULE_CLONE && !registers->slots[UNWIND_RESULT]))
		return UNWIND_COMPLETE;
	cfa = unwind_evaluate(&rule->cfa, registers, memory);
	if (cfa == UNWIND_UNREADABLE)
		return UNWIND_BROKEN;
	if (rule->kind == RULE_GOROUTINE) {
		aux = unwind_read(memory, unwind_evaluate(&rule->aux, registers, memory) +
						  UNWIND_GO_STACK_TOP);
		if (aux == UNWIND_UNREADABLE)
			return UNWIND_BROKEN;
		cfa = aux - cfa;
	}
	if (rule->kind == RULE_PLT && (registers->pc & 15) >= rule->plt_pushed)
		cfa += 8;
	if (rule->kind == RULE_POINTER &&
	    cfa - registers->slots[UNWIND_SP] - 1 >= UNWIND_MAX_POINTER_FRAME)
		return UNWIND_BROKEN;
	registers->slots[UNWIND_CFA] = cfa;
	registers->known |= 1ULL << UNWIND_CFA;

	pc = unwind_evaluate(&rule->pc, registers, memory);
	if (!pc && rule->kind == RULE_POINTER)
		return UNWIND_BROKEN;
	if (rule->kind == RULE_CHECKED &&
	    pc - registers->pc - rule->aux.offset >= (__u64)rule->aux.addend)
		return UNWIND_BROKEN;
	fp = unwind_evaluate(&rule->fp, registers, memory);
	if (rule->kind == RULE_TRAMPOLINE &&
	    registers->slots[UNWIND_FP] != registers->slots[UNWIND_SP])
		fp = registers->slots[UNWIND_FP];
	aux = unwind_evaluate(&rule->aux, registers, memory);
	return unwind_enter(registers, pc, cfa, fp, aux, rule->kind == RULE_SIGNAL);
}
