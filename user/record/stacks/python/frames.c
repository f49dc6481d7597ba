#include "record/stacks/python/frames.h"

#include <linux/types.h>

#include "unwind/python.h"

struct python_frames python_frames_begin(const uint64_t *words, size_t count, size_t evaluators)
{
	size_t entries = 0;

	for (size_t i = 0; i < count; i++)
		entries += words[i] & PYTHON_ENTRY_FRAME || i + 1 == count;
	return (struct python_frames){ words, count, evaluators > entries ? evaluators - entries : 0 };
}

size_t python_frames_next_run(struct python_frames *frames)
{
	size_t run = 0;

	if (!frames->count )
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
