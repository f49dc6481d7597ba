/* Reads a blocked thread's stack from its memory, on a kernel whose iterators cannot. */
#pragma once

#include "record/stacks/state.h"

typedef void script_code_taker(struct stacks *stacks, const struct script_code_event *event,
			       size_t size);

/*
 * Returns the event with the script's frames added, for g_free. `memory_fd` is the process's
 * /proc/PID/mem, and `take_code` gets each code object that is new.
 */
struct stack_frames_event *blocked_add_script(struct stacks *stacks,
					      const struct stack_frames_event *event,
					      const struct hand_over *hand_over, int memory_fd,
					      script_code_taker *take_code);

/* If not, what was read of its memory may be of a later moment. */
bool blocked_has_stayed(const struct hand_over *hand_over);
