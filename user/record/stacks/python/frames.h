/* Puts Python's frames in the places of the interpreter's among the native ones. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Hands out the Python frames of one stack, leaf first. */
struct python_frames {
	const uint64_t *words;
	size_t count;
	size_t idle_evaluators; /* at the leaf, that have no Python frame yet, or none any more */
};

/* `evaluators` counts the native frames of the interpreter's loop; 0 if that is not known. */
struct python_frames python_frames_begin(const uint64_t *words, size_t count, size_t evaluators);

/* How many of the next Python frames the next evaluator is running. */
size_t python_frames_next_run(struct python_frames *frames);

/* Takes the next one. */
uint64_t python_frames_take(struct python_frames *frames);
