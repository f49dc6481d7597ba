#include "record/stacks/interpreters/python/code.h"

#include <glib.h>
#include <string.h>

#include "record/stacks/symbols/cursor.h"

#define STRING_STATE 32
#define STATE_COMPACT 0x8
#define STATE_ASCII 0x10

static unsigned int minor_version_of(unsigned int dialect)
{
	return dialect % (1U << PYTHON_EXTRA_SHIFT);
}

/* A compact str has its characters after its header, each of 1, 2 or 4 bytes. */
static char *decode_string(const uint8_t *whole, unsigned int dialect)
{
	const unsigned int minor_version = minor_version_of(dialect);
	const uint8_t *object = whole + (dialect >> PYTHON_EXTRA_SHIFT);
	struct cursor cursor = { object + PYTHON_OBJECT_SIZE, whole + SCRIPT_STRING_BYTES };
	uint64_t length = cursor_unsigned(&cursor, 8);
	/* Whether it is interned comes first: in two bits, or a byte where threads may race. */
	uint8_t state = object != whole && minor_version >= 14 ? object[STRING_STATE + 1]
							       : object[STRING_STATE] >> 2;
	size_t width = state & 7;
	GString *text;

	if (!(state & STATE_COMPACT) || (width != 1 && width != 2 && width != 4))
		return g_strdup("[unknown]");
	if (state & STATE_ASCII)
		cursor.at = object + (minor_version < 12 ? 48 : 40);
	else
		cursor.at = object + (minor_version < 12 ? 72 : 56);
	text = g_string_new(NULL);
	for (; length && cursor_has_more(&cursor); length--) {
		gunichar character = cursor_unsigned(&cursor, width);

		g_string_append_unichar(text, g_unichar_validate(character) ? character : 0xfffd);
	}
	if (length)
		g_string_append(text, "...");
	return g_string_free(text, false);
}

void python_describe_code(const struct script_code_event *event, struct script_code *code)
{
	code->name = decode_string(event->name, event->dialect);
	code->file = decode_string(event->file, event->dialect);
	/* From 3.13, a call of a class has a frame that only checks what __init__ returned. */
	code->is_hidden = !strcmp(code->file, "__init__");
}

/* 3.9: pairs of bytes of code to skip, and the change of line from there on. */
static int64_t line_by_steps(struct cursor table, int64_t line, uint64_t instruction, bool is_cut)
{
	uint64_t offset = 0;

	while (cursor_has_more(&table)) {
		offset += cursor_unsigned(&table, 1);
		if (offset > 2 * instruction)
			return line;
		line += cursor_signed(&table, 1);
	}
	return is_cut ? 0 : line;
}

/* 3.10: pairs of a length of code, and its change of line. Code with no line keeps the last. */
static int64_t line_by_spans(struct cursor table, int64_t line, uint64_t instruction)
{
	uint64_t offset = 0;

	while (cursor_has_more(&table)) {
		int64_t change;

		offset += cursor_unsigned(&table, 1);
		change = cursor_signed(&table, 1);
		line += change == INT8_MIN ? 0 : change;
		if (offset > 2 * instruction)
			return line;
	}
	return 0;
}

/* Six bits a byte, the lowest first; the lowest of all is the sign. */
static int64_t read_line_change(struct cursor *table)
{
	uint64_t value = 0, byte = 0x40;

	for (int shift = 0; shift < 36 && byte & 0x40; shift += 6) {
		byte = cursor_unsigned(table, 1);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* 3.11 and later: an entry's first byte has the top bit, its form, and its instructions less 1. */
static int64_t line_by_locations(struct cursor table, int64_t line, uint64_t instruction)
{
	enum {
		SAME_LINE = 10,
		TWO_LINES_ON = 12,
		NO_COLUMNS = 13,
		LONG_FORM = 14
	};
	uint64_t covered = 0;

	while (cursor_has_more(&table)) {
		int64_t first = (int64_t)cursor_unsigned(&table, 1), form = first >> 3 & 15;

		if (!(first & 0x80))
			continue;
		if (form >= SAME_LINE && form <= TWO_LINES_ON)
			line += form - SAME_LINE;
		else if (form == NO_COLUMNS || form == LONG_FORM)
			line += read_line_change(&table);
		covered += (first & 7) + 1;
		if (covered > instruction)
			return line;
	}
	return 0;
}

int python_code_line(const struct script_code *code, uint64_t instruction)
{
	struct cursor table = { code->line_table, code->line_table + code->line_table_bytes };
	int64_t line;

	if (minor_version_of(code->dialect) == 9)
		line = line_by_steps(table, code->first_line, instruction,
				     code->line_table_bytes == SCRIPT_LINE_TABLE_BYTES);
	else if (minor_version_of(code->dialect) == 10)
		line = line_by_spans(table, code->first_line, instruction);
	else
		line = line_by_locations(table, code->first_line, instruction);
	return (int)CLAMP(line, 0, INT_MAX);
}
