/* What the kernel knows of a process's interpreter, and what it sends of a script's frames. */
#pragma once

#include "unwind/python.h"

#define SCRIPT_MAX_FRAMES 1024
#define SCRIPT_STRING_BYTES 512
#define SCRIPT_LINE_TABLE_BYTES 8192
/* Of a frame or code object: the fields that are read lie within. */
#define SCRIPT_OBJECT_BYTES 192

enum interpreter_kind {
	INTERPRETER_NONE,
	INTERPRETER_PYTHON,
	INTERPRETER_KINDS,
};

struct interpreter_span {
	__u64 start, size;
};

struct interpreter {
	__u64 kind;
	struct interpreter_span globals;      /* its state, in which its global lock lies */
	struct interpreter_span evaluator[2]; /* the loop that runs scripts, and its cold part */
	struct python_layout python;
};

static inline __attribute__((always_inline)) int
interpreter_evaluates(const struct interpreter *interpreter, __u64 address)
{
	return address - interpreter->evaluator[0].start < interpreter->evaluator[0].size ||
	       address - interpreter->evaluator[1].start < interpreter->evaluator[1].size;
}

/* A frame is one word: its code's id, whether C called it, and the index of its instruction. */
#define SCRIPT_CODE_SHIFT 20
#define SCRIPT_ENTRY_FRAME (1ULL << 19)
#define SCRIPT_INSTRUCTION_MASK (SCRIPT_ENTRY_FRAME - 1)
