/* As much of the machine's instructions as it takes to follow a function to its ends. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum instruction_kind {
	INSTRUCTION_OTHER,
	INSTRUCTION_RETURN,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_BRANCH,	   /* a jump on a condition */
	INSTRUCTION_COMPUTED_JUMP, /* of a switch, or a tail call through a pointer */
	INSTRUCTION_UNPROBEABLE,   /* one that the kernel will not step over */
};

struct instruction {
	enum instruction_kind kind;
	size_t length;
	uint64_t target; /* 0 if it has none, or a computed one */
};

/* Returns false if the bytes, which are at `address`, are not an instruction. */
bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *instruction);
