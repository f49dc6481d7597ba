/*
 * Recognises a module's code that was copied to other memory at its own address, as for huge pages.
 */
#pragma once

#include "record/stacks/address_space.h"

/* All of a process's mappings, in order. */
struct listing {
	GArray *mappings; /* of struct listed_mapping */
	GStringChunk *paths;
};

struct listed_mapping {
	struct code_mapping mapping;
	bool is_code;
};

/* Takes the descriptor of /proc/PID/maps, which may be negative. */
struct listing listing_read(int fd);
void listing_clear(struct listing *listing);

/*
 * If the module that is mapped next to `added` would have its code there, sets the bias and gives
 * it a reference to that module.
 */
bool moved_code_find(struct modules *modules, const struct lineage *lineage,
		     const struct listing *listing, struct mapping *added);
