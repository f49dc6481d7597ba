/* Decodes x86-64 instructions, for the unwinder and for the probes. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

struct x86_instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	ZydisDecoderContext context; /* from which the operands are decoded, if they are wanted */
};

/* Returns false if the bytes are not an instruction. */
static inline bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction)
{
	ZydisDecoderInit(&instruction->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
		&instruction->decoder, &instruction->context, code, size, &instruction->decoded));
}

/* Where the direct call or jump at `address` goes. 0 for any other instruction. */
static inline uint64_t x86_target(const ZydisDecodedInstruction *decoded, uint64_t address)
{
	return decoded->raw.imm[0].is_relative
		       ? address + decoded->length + decoded->raw.imm[0].value.u
		       : 0;
}
