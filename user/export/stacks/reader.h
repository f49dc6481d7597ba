/* The frames of the model's stacks, read as they are asked for. */
#pragma once

#include <stdbool.h>

#include "model/model.h"

struct frame {
	uint32_t number; /* from 1, in the order of first use */
	int line;
	bool inlined, kernel;
	const char *function, *module, *file; /* never NULL; equal texts are one pointer */
	const char *role; /* see docs/runtimes.md; empty for a frame that was made up here */
};

/* Not a stack of the model: stands for stacks that were too many to keep. */
#define SUMMARISED_STACK (-1)

typedef struct stack_reader stack_reader;

int stack_reader_open(sqlite3 *db, stack_reader **reader, struct error *err);
void stack_reader_close(stack_reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(stack_reader, stack_reader_close)

/*
 * At least one struct frame, leaf first, until the next call. Stack 0 is "[no stack]", and one that
 * stops short of its thread's first frame ends with "[truncated]" or "[broken]".
 */
const GPtrArray *stack_reader_frames(stack_reader *reader, int64_t stack_id);

/* Every frame given out so far, by number less 1. */
const GPtrArray *stack_reader_all_frames(const stack_reader *reader);

/* Reading goes on after a failure, with "[no stack]". This gives the first, so call it last. */
int stack_reader_status(const stack_reader *reader, struct error *err);
