/* The code that one process has mapped. */
#pragma once

#include "record/stacks/modules.h"

struct mapping {
	struct address_range range;
	struct module *module;
	uint64_t bias;
	/* If it replaced other code: the last generation of the tables that had the old code. */
	uint64_t replaced_after;
	bool has_guard; /* the kernel detects that replacement by itself */
};

/* A sorted array of mappings, which hold references. */
GArray *address_space_new(void);

/* Takes the reference. Returns false if nothing has changed. `generation` is the latest one. */
bool address_space_add(GArray *space, struct mapping added, uint64_t generation);

/* The same for the kernel: an array of unwind_range. */
GArray *address_space_ranges(GArray *space);

/* Its interpreter, with this process's addresses, or all zeros. */
struct interpreter address_space_interpreter(GArray *space);
