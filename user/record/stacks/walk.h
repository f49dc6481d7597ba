/* The native frames of one stack: those that the kernel found, and the rest from a copy. */
#pragma once

#include "record/stacks/processes.h"
#include "record/stacks/unwind/stack_copy.h"
#include "unwind/events.h"

struct native_frame {
	struct module *module; /* NULL where nothing is known to be mapped */
	uint64_t address;      /* the module's own */
};

struct walk {
	struct modules *modules;
	const struct rules *rules;
	GArray *space;
	size_t limit;
	enum unwind_outcome outcome;
	size_t count;
	struct native_frame frames[MAX_STACK_DEPTH];
};

/*
 * Takes the frames that the kernel walked with that generation of the mappings. If other code had
 * come to be at one of them, its callers are not to be believed: it returns false, and the walk
 * is broken there.
 */
bool walk_adopt(struct walk *walk, const uint64_t *addresses, size_t count, uint64_t generation);

/* Goes on to the end, and sets the outcome. */
void walk_finish(struct walk *walk, struct unwind_registers *registers,
		 const struct unwind_returns *returns, const struct stack_copy *stack);

/* Whether that frame runs a script's frames; and whether it is generated code that calls such. */
bool walk_is_evaluator(const struct walk *walk, size_t index);
bool walk_is_trampoline(const struct walk *walk, size_t index);
