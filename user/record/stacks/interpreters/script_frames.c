#include "record/stacks/interpreters/script_frames.h"

#include <linux/types.h>

#include "unwind/interpreter.h"

struct script_frames script_frames_begin(const uint64_t *words, size_t count, size_t evaluators)
{
	size_t entries = 0;

	for (size_t i = 0; i < count; i++)
		entries += words[i] & SCRIPT_ENTRY_FRAME || i + 1 == count;
	return (struct script_frames){ words, count,
				       evaluators > entries ? evaluators - entries : 0 };
}

size_t script_frames_next_run(struct script_frames *frames)
{
	size_t run = 0;

	if (!frames->count)
		return 0;
	if (frames->idle_evaluators) {
		frames->idle_evaluators--;
		return 0;
	}
	while (run + 1 < frames->count && !(frames->words[run] & SCRIPT_ENTRY_FRAME))
		run++;
	return run + 1;
}

uint64_t script_frames_take(struct script_frames *frames)
{
	frames->count--;
	return *frames->words++;
}
