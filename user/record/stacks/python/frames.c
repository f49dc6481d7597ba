#include "record/stacks/python/frames.h"

static bool is_evaluator(const struct native_frame *frame)
{
	return frame->module && frame->module->python &&
	       python_runtime_evaluates(frame->module->python, frame->address);
}

/* The two kinds pair off from the root, so that takes all of both. */
struct python_frames python_frames_begin(const uint64_t *words, size_t count, bool is_cut,
					 const struct walk *walk)
{
	struct python_frames frames = { .words = words, .count = count };
	size_t evaluators = 0, entries = 0;

	if (!count || is_cut || walk->outcome != UNWIND_COMPLETE)
		return frames;
	for (size_t i = 0; i < walk->count; i++)
		evaluators += is_evaluator(&walk->frames[i]);
	for (size_t i = 0; i < count; i++)
		entries += words[i] & PYTHON_ENTRY_FRAME || i + 1 == count;
	frames.idle_evaluators = evaluators > entries ? evaluators - entries : 0;
	return frames;
}

size_t python_frames_run_by(struct python_frames *frames, const struct native_frame *native)
{
	size_t run = 0;

	if (!frames->count || !is_evaluator(native))
		return 0;
	if (frames->idle_evaluators) {
		frames->idle_evaluators--;
		return 0;
	}
	while (run + 1 < frames->count && !(frames->words[run] & PYTHON_ENTRY_FRAME))
		run++;
	return run + 1;
}

uint64_t python_frames_take(struct python_frames *frames)
{
	frames->count--;
	return *frames->words++;
}
