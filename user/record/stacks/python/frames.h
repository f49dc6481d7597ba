/* Puts Python's frames in the places of the interpreter's among the native ones. */
#pragma once

#include "record/stacks/walk.h"

/* Hands out the Python frames of one stack, leaf first. */
struct python_frames {
	const uint64_t *words;
	size_t count;
	size_t idle_evaluators; /* at the leaf, that have no Python frame yet, or none any more */
};

struct python_frames python_frames_begin(const uint64_t *words, size_t count, bool is_cut,
					 const struct walk *walk);

/* How many of the next Python frames that native frame is running. */
size_t python_frames_run_by(struct python_frames *frames, const struct native_frame *native);

/* Takes the next one. */
uint64_t python_frames_take(struct python_frames *frames);
