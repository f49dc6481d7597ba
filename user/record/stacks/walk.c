#include "record/stacks/walk.h"

#include "record/stacks/symbols/ranges.h"

/* An unmapped return address ends the stack. An unmapped leaf is kept, as an unknown frame. */
static const struct mapping *add_frame(struct walk *walk, uint64_t address)
{
	const struct mapping *mapping = ranges_find(walk->space, address);

	if (mapping)
		walk->frames[walk->count++] =
			(struct native_frame){ mapping->module, address - mapping->bias };
	else if (!walk->count)
		walk->frames[walk->count++] = (struct native_frame){ NULL, address };
	return mapping;
}

bool walk_adopt(struct walk *walk, const uint64_t *addresses, size_t count, uint64_t generation)
{
	for (size_t i = 0; i < count; i++) {
		const struct mapping *mapping = add_frame(walk, addresses[i]);

		if (!mapping || (generation <= mapping->replaced_after && !mapping->has_guard)) {
			walk->outcome = UNWIND_BROKEN;
			return false;
		}
	}
	return true;
}

bool walk_is_evaluator(const struct walk *walk, size_t index)
{
	const struct native_frame *frame = &walk->frames[index];

	return frame->module && frame->module->interpreter &&
	       interpreter_evaluates(frame->module->interpreter, frame->address);
}

bool walk_is_trampoline(const struct walk *walk, size_t index)
{
	return index && index < walk->count && walk->frames[index].module->kind == MODULE_JIT &&
	       walk_is_evaluator(walk, index - 1);
}

static enum unwind_outcome step(struct walk *walk, struct unwind_registers *registers,
				const struct stack_copy *stack)
{
	const struct unwind_rule *rule;
	struct native_frame *frame;
	enum unwind_outcome outcome;

	if (!add_frame(walk, unwind_address(registers)))
		return UNWIND_BROKEN;
	frame = &walk->frames[walk->count - 1];
	rule = walk_is_trampoline(walk, walk->count - 1)
		       ? rules_get(walk->rules, RULE_ID_TRAMPOLINE)
		       : modules_rule(walk->modules, frame->module, frame->address);
	if (rule->kind == RULE_COMPLEX)
		outcome = cfi_step(unwind_table_cfi(frame->module->table), frame->address,
				   registers, stack);
	else
		outcome = stack_copy_step(stack, rule, registers);
	if (walk->count > 1)
		frame->address += rule->entered_by_return;
	/* For a single frame, no stack is copied. */
	return outcome == UNWIND_BROKEN && walk->limit == 1 ? UNWIND_TRUNCATED : outcome;
}

void walk_finish(struct walk *walk, struct unwind_registers *registers,
		 const struct unwind_returns *returns, const struct stack_copy *stack)
{
	walk->outcome = UNWIND_GO_ON;
	while (walk->outcome == UNWIND_GO_ON) {
		if (registers->pc == returns->trampoline)
			unwind_undo_probe(registers, returns);
		walk->outcome =
			walk->count < walk->limit ? step(walk, registers, stack) : UNWIND_TRUNCATED;
	}
}
