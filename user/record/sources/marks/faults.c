#include "record/sources/marks/faults.h"

static const struct {
	const char *what;
	const char *detail;
} descriptions[MARK_FAULTS] = {
	[FAULT_DROPPED] = { "marks_dropped",
			    "the buffer was full or the app could not spare more memory for it, so these calls are missing; raise --marks-buffer-size, or the app's `ulimit -v` or `ulimit -l`" },
	[FAULT_UNWRITTEN] = { "marks_unwritten",
			      "these last calls were still waiting at the end, and did not fit in the storage limit" },
	[FAULT_CORRUPT] = { "marks_corrupt",
			    "parts of the memory shared with the app were overwritten, and their marks are missing; look for stray writes in the app" },
	[FAULT_UNTRACED] = { "marks_untraced",
			     "these calls came from threads that are not traced, and are left out" },
	[FAULT_UNREACHED] = { "marks_unreached",
			      "these programs could not reach the collector's memory, so their marks are missing; keep the app's user, IPC namespace and UNSPOOL_MARKS" },
	[FAULT_NULL_TEXT] = { "marks_null_text",
			      "these calls had NULL or unreadable text; such marks are called (null)" },
	[FAULT_CUT_TEXT] = { "marks_cut_text",
			     "these texts were unterminated or too long, and are cut" },
	[FAULT_INVALID_TEXT] = { "marks_invalid_text",
				 "these texts were not UTF-8, and have U+FFFD for each bad byte" },
	[FAULT_UNKNOWN_HANDLE] = { "marks_unknown_handle",
				   "these calls gave a domain or string that was never registered, and show (unknown) for it" },
	[FAULT_DESTROYED_DOMAIN] = { "marks_destroyed_domain",
				     "these calls used a domain after it was destroyed, and are left out" },
	[FAULT_UNMATCHED_END] = { "marks_unmatched_end",
				  "these ends had no open range: it was unknown, ended already, or begun before the recording or in a parent process" },
	[FAULT_LEFT_OPEN] = { "marks_left_open",
			      "these ranges were still open at an exit, an exec or the end of the recording, and have no end" },
	[FAULT_GUESSED] = { "marks_guessed",
			    "this mstx library gives no ids or handles without a tool, so these calls are paired by nesting or address and have no domain; wrap the app, or use unspool's mstx" },
	[FAULT_BAD_MEMORY_CALL] = { "marks_bad_memory_call",
				    "these calls had a bad descriptor, registered an address twice, or unregistered one that was not seen to be registered" },
	[FAULT_TOO_MANY] = { "marks_too_many",
			     "too many ranges were open, or names or regions registered, to keep track of these too" },
};

void mark_faults_write(struct mark_faults *faults, struct recording *recording)
{
	for (size_t i = 0; i < MARK_FAULTS; i++) {
		if (faults->counts[i])
			recording_count_loss(recording, descriptions[i].what, faults->counts[i],
					     descriptions[i].detail);
		faults->counts[i] = 0;
	}
}
