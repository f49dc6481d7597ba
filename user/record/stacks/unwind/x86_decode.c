#include "record/stacks/unwind/x86_decode.h"

#include <string.h>

#include "record/stacks/symbols/cursor.h"

/*
 * What follows each opcode. m: a ModRM operand. b, w, d: an immediate of 1, 2 or 4 bytes.
 * z: of 2 or 4, by the operand size. v: of 2, 4 or 8. q: of 8. e: of 3.
 * B, Z: a ModRM operand and such an immediate. t, T: the same, but only for `test`.
 */
static const char one_byte_shapes[] = "mmmmbz..mmmmbz.."
				      "mmmmbz..mmmmbz.."
				      "mmmmbz..mmmmbz.."
				      "mmmmbz..mmmmbz.."
				      "................"
				      "................"
				      "...m....zZbB...."
				      "bbbbbbbbbbbbbbbb"
				      "BZ.Bmmmmmmmmmmmm"
				      "................"
				      "qqqq....bz......"
				      "bbbbbbbbvvvvvvvv"
				      "BBw...BZe.w..b.."
				      "mmmm....mmmmmmmm"
				      "bbbbbbbbdd.b...."
				      "......tT......mm";
static const char two_byte_shapes[] = "mmmm.........m.B"
				      "mmmmmmmmmmmmmmmm"
				      "mmmm....mmmmmmmm"
				      "................"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "BBBBmmm.mm..mmmm"
				      "dddddddddddddddd"
				      "mmmmmmmmmmmmmmmm"
				      "...mBm.....mBmmm"
				      "mmmmmmmmmmBmmmmm"
				      "mmBmBBBm........"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm"
				      "mmmmmmmmmmmmmmmm";

static char shape_in_map(uint64_t map, struct cursor *cursor)
{
	uint64_t opcode = cursor_unsigned(cursor, 1);

	if (map == 1)
		return two_byte_shapes[opcode];
	return map == 3 ? 'B' : 'm';
}

/* Returns its shape. */
static char read_opcode(struct cursor *cursor, uint8_t first, struct x86_instruction *instruction)
{
	uint64_t second;

	instruction->opcode = X86_OTHER;
	switch (first) {
	case 0xc5:
		cursor_unsigned(cursor, 1);
		return shape_in_map(1, cursor);
	case 0xc4:
		return shape_in_map(cursor_unsigned(cursor, 2) & 0x1f, cursor);
	case 0x62:
		return shape_in_map(cursor_unsigned(cursor, 3) & 7, cursor);
	case 0x0f:
		second = cursor_unsigned(cursor, 1);
		if (second == 0x38 || second == 0x3a)
			return shape_in_map(second == 0x38 ? 2 : 3, cursor);
		instruction->opcode = X86_TWO_BYTE + second;
		return two_byte_shapes[second];
	default:
		instruction->opcode = first;
		return one_byte_shapes[first];
	}
}

static void read_operand(struct cursor *cursor, unsigned int rex,
			 struct x86_instruction *instruction)
{
	unsigned int byte = cursor_unsigned(cursor, 1), base = byte & 7;

	instruction->mode = byte >> 6;
	instruction->reg = (byte >> 3 & 7) | (rex & 4) << 1;
	instruction->is_pc_relative = instruction->mode == 0 && base == 5;
	if (instruction->mode != 3 && base == 4) {
		byte = cursor_unsigned(cursor, 1);
		base = byte & 7;
		instruction->is_indexed = (byte >> 3 & 7) != 4 || rex & 2;
	}
	instruction->rm = base | (rex & 1) << 3;
	if (instruction->mode == 1)
		instruction->displacement = cursor_signed(cursor, 1);
	else if (instruction->mode == 2 || (instruction->mode == 0 && base == 5))
		instruction->displacement = cursor_signed(cursor, 4);
}

static size_t immediate_size(char shape, bool narrow, const struct x86_instruction *instruction)
{
	size_t by_operand = narrow && !instruction->wide ? 2 : 4;

	switch (shape) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'q':
		return 8;
	case 'z':
	case 'Z':
		return by_operand;
	case 'v':
		return instruction->wide ? 8 : by_operand;
	case 't':
		return (instruction->reg & 7) < 2;
	case 'T':
		return (instruction->reg & 7) < 2 ? by_operand : 0;
	default:
		return 0;
	}
}

bool x86_decode(const uint8_t *code, size_t size, struct x86_instruction *instruction)
{
	static const uint8_t prefixes[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
					    0x66, 0x67, 0xf0, 0xf2, 0xf3 };
	uint8_t padded[32] = { 0 }, byte;
	struct cursor cursor = { padded, padded + sizeof(padded) };
	unsigned int rex = 0;
	bool narrow = false;
	size_t immediate;
	char shape;

	if (!size)
		return false;
	memcpy(padded, code, size < 15 ? size : 15);
	*instruction = (struct x86_instruction){ 0 };
	while (memchr(prefixes, byte = cursor_unsigned(&cursor, 1), sizeof(prefixes)))
		narrow |= byte == 0x66;
	if (byte >> 4 == 4) {
		rex = byte;
		byte = cursor_unsigned(&cursor, 1);
	}
	instruction->wide = rex & 8;
	instruction->rm = (byte & 7) | (rex & 1) << 3; /* of push and pop */
	shape = read_opcode(&cursor, byte, instruction);
	if (strchr("mBZtT", shape))
		read_operand(&cursor, rex, instruction);
	immediate = immediate_size(shape, narrow, instruction);
	if (immediate)
		instruction->immediate = cursor_signed(&cursor, immediate);
	instruction->length = (size_t)(cursor.at - padded);
	return instruction->length <= size && instruction->length <= 15;
}
