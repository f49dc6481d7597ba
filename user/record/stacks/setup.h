/* What the parts of stacks/ are given. */
#pragma once

#include "base/procfs_maps.h"
#include "record/keeper/keeper.h"
#include "session/writer.h"

struct stacks_setup {
	struct session_writer *writer;
	struct keeper *keeper; /* may be NULL */
	struct preload *preload;
	unsigned int depth;	 /* the most real user frames; 0 keeps the leaf of samples alone */
	const char *symbol_path; /* colon-separated directories with debug files; may be NULL */
};
