/* What can be wrong with an app's calls. Each kind becomes a row of `losses`. */
#pragma once

#include "record/sources/arena/consumer.h"

/* They follow those of enum arena_fault. */
enum mark_fault {
	FAULT_NULL_TEXT = ARENA_FAULTS,
	FAULT_CUT_TEXT,
	FAULT_INVALID_TEXT,
	FAULT_UNKNOWN_HANDLE,
	FAULT_DESTROYED_DOMAIN,
	FAULT_UNMATCHED_END,
	FAULT_LEFT_OPEN,
	FAULT_GUESSED,
	FAULT_BAD_MEMORY_CALL,
	FAULT_TOO_MANY,
	MARK_FAULTS,
};

/* Counted in memory, as they may come by the million. */
struct mark_faults {
	int64_t counts[MARK_FAULTS];
};

/* Moves the counts to the session. */
void mark_faults_write(struct mark_faults *faults, struct recording *recording);
