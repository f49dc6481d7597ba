/* Puts a script's frames in the places of the interpreter's among the native ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Hands out the script's frames of one stack, leaf first. */
struct script_frames {
	const uint64_t *words;
	size_t count;
	size_t idle_evaluators; /* at the leaf, that have no frame of the script yet, or none any
				   more */
};

/* `evaluators` counts the native frames of the interpreter's loop; 0 if that is not known. */
struct script_frames script_frames_begin(const uint64_t *words, size_t count, size_t evaluators);

/* How many of the next frames the next evaluator is running. */
size_t script_frames_next_run(struct script_frames *frames);

/* Takes the next one. */
uint64_t script_frames_take(struct script_frames *frames);
