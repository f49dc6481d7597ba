/*
 * Where a function begins and ends. A probe on each of its return instructions times it and leaves
 * its stack alone, whereas the kernel's return probe swaps the return address.
 */
#pragma once

#include "record/stacks/symbols/elf_file.h"

struct outline {
	GArray *exits;	      /* of uint64_t: its returns, and those of the code that it jumps to */
	GArray *callees;      /* of uint64_t: what it calls or jumps to directly */
	bool has_other_exits; /* it may leave by a jump that cannot be followed */
	bool loops_to_entry;
	bool has_unprobeable_entry;
};

/* `bounds` is the file's index of FDEs. The range is empty if the function's size is unknown. */
void outline_trace(const struct elf_file *file, GArray *bounds, struct address_range function,
		   struct outline *outline);
void outline_clear(struct outline *outline);

bool addresses_have(const GArray *addresses, uint64_t address);

/* A Go function starts again after growing its stack. This place is passed once in each call. */
uint64_t outline_after_stack_check(const struct elf_file *file, struct address_range function);
