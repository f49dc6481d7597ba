#include "record/sources/probes/instructions.h"

#ifdef __aarch64__

#include <string.h>

static uint64_t relative(uint64_t address, uint32_t word, int low_bit, int bits)
{
	int64_t words = (int64_t)((uint64_t)(word >> low_bit) << (64 - bits)) >> (64 - bits);

	return address + (uint64_t)(words * 4);
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *instruction)
{
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, bytes, sizeof(word));
	*instruction = (struct instruction){ .length = sizeof(word) };
	if ((word & 0xfffffc1f) == 0xd65f0000) { /* ret */
		instruction->kind = INSTRUCTION_RETURN;
	} else if ((word & 0xfe200000) == 0xd6000000) { /* br, and what signs or checks a pointer */
		instruction->kind = INSTRUCTION_COMPUTED_JUMP;
	} else if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		instruction->kind = word >> 31 ? INSTRUCTION_CALL : INSTRUCTION_JUMP;
		instruction->target = relative(address, word, 0, 26);
	} else if ((word & 0xff000000) == 0x54000000 || /* b.cond */
		   (word & 0x7e000000) == 0x34000000) { /* cbz, cbnz */
		instruction->kind = INSTRUCTION_BRANCH;
		instruction->target = relative(address, word, 5, 19);
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		instruction->kind = INSTRUCTION_BRANCH;
		instruction->target = relative(address, word, 5, 14);
	} else if ((word & 0x3f800000) == 0x08000000) { /* exclusive loads and stores */
		instruction->kind = INSTRUCTION_UNPROBEABLE;
	}
	return true;
}

#else

#include "record/stacks/unwind/x86_decode.h"

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	const ZyanU64 refused = ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_SEGMENT_CS |
				ZYDIS_ATTRIB_HAS_SEGMENT_DS | ZYDIS_ATTRIB_HAS_SEGMENT_ES |
				ZYDIS_ATTRIB_HAS_SEGMENT_SS;

	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_RET:
		return INSTRUCTION_RETURN;
	case ZYDIS_CATEGORY_CALL:
		return INSTRUCTION_CALL;
	case ZYDIS_CATEGORY_COND_BR:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_BRANCH : INSTRUCTION_OTHER;
	case ZYDIS_CATEGORY_UNCOND_BR:
		return decoded->raw.imm[0].is_relative ? INSTRUCTION_JUMP
						       : INSTRUCTION_COMPUTED_JUMP;
	default:
		/* Some kernels take a vector instruction for a jump or a nop, and skip it. */
		return decoded->attributes & refused ||
				       decoded->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY
			       ? INSTRUCTION_UNPROBEABLE
			       : INSTRUCTION_OTHER;
	}
}

bool instruction_decode(const uint8_t *bytes, size_t size, uint64_t address,
			struct instruction *instruction)
{
	struct x86_instruction x86;

	if (!x86_decode(bytes, size, &x86))
		return false;
	*instruction = (struct instruction){ .kind = kind_of(&x86.decoded),
					     .length = x86.decoded.length,
					     .target = x86_target(&x86.decoded, address) };
	return true;
}

#endif
