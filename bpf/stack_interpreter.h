/* What each kind of interpreter does on the kernel side. */
#pragma once

#include "stack_python.h"
#include "stack_thread.h"
#include "stack_walk.h"
#include "thread_events.h"

/* Adds the script's frames. The collector puts them in their places among the native ones. */
static __always_inline void interpreter_walk(struct unwind_memory *memory)
{
	if (memory->scratch->image.interpreter.kind == INTERPRETER_PYTHON)
		python_walk(memory);
}

/* If the current thread's wait was for its interpreter's global lock, notes who has that now. */
static __always_inline void interpreter_read_lock_owner(struct wait_reason *reason,
							struct task_struct *task)
{
	const struct unwind_image *image =
		bpf_map_lookup_elem(&unwind_images, &(__u64){ stack_image_of(task) });

	if (!image || image->interpreter.kind != INTERPRETER_PYTHON ||
	    reason->address - image->interpreter.globals.start >= image->interpreter.globals.size)
		return;
	reason->owner = python_gil_holder(&image->interpreter.python, reason->address);
	reason->owner_form = OWNER_DESCRIPTOR;
}
