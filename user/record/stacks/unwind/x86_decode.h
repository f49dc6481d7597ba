/* Splits x86-64 code into instructions. It knows their shapes, and not what they do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_TWO_BYTE 0x100 /* added to an opcode that follows 0f */
#define X86_OTHER 0x200	   /* stands for every longer or vector opcode */

struct x86_instruction {
	size_t length;
	unsigned int opcode;
	bool wide;	      /* 64-bit operands */
	unsigned int mode;    /* of the operand `rm`: 3 is a register, the rest are memory */
	unsigned int reg, rm; /* in the hardware's numbering; `rm` is the base of an address */
	bool is_indexed, is_pc_relative;
	int64_t displacement, immediate;
};

/* Returns false if the bytes end first. */
bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction);
