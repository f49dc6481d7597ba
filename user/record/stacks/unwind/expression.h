/* Evaluates the DWARF expressions of call frame information. Failure is UNWIND_UNREADABLE. */
#pragma once

#include <elfutils/libdw.h>

#include "record/stacks/unwind/stack_copy.h"

uint64_t expression_value(const Dwarf_Op *ops, size_t count,
			  const struct unwind_registers *registers, const struct stack_copy *stack);

/* What is in the register or the memory that the expression names. */
uint64_t expression_at_location(const Dwarf_Op *ops, size_t count,
				const struct unwind_registers *registers,
				const struct stack_copy *stack);
