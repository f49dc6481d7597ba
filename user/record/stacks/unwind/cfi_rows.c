#include "record/stacks/unwind/cfi_rows.h"

#include <dwarf.h>

#include "record/stacks/unwind/rules.h"

#define MAX_REMEMBERED 8
#define RETURN_ADDRESS (UNWIND_ARM64 ? 30 : 16)
#define OPERAND_MASK 0x3f

/* Where a register is saved, from the CFA; or one of these, which no slot can be. */
enum {
	UNCHANGED = INT32_MIN,
	UNUSUAL = INT32_MAX,
};

enum {
	PC,
	FP,
	AUX,
	SP,
	IGNORED,
	COLUMNS
};

struct frame {
	uint64_t cfa_base; /* UNUSUAL for an expression */
	int64_t cfa_offset;
	int32_t saved[COLUMNS];
};

struct machine {
	const struct fde_program *program;
	struct cursor code;
	struct frame frame, initial, remembered[MAX_REMEMBERED];
	size_t depth;
	uint64_t advance;
};

static int column_of(uint64_t number)
{
	if (number == RETURN_ADDRESS)
		return PC;
	if (number == UNWIND_FP)
		return FP;
	if (number == UNWIND_SP)
		return SP;
	return number == UNWIND_AUX ? AUX : IGNORED;
}

static int64_t scaled(const struct machine *machine, uint64_t factor)
{
	return (int64_t)(factor * (uint64_t)machine->program->data_factor);
}

static void save(struct machine *machine, uint64_t number, uint64_t factor)
{
	int64_t offset = scaled(machine, factor);

	machine->frame.saved[column_of(number)] =
		offset > UNCHANGED && offset < UNUSUAL ? (int32_t)offset : UNUSUAL;
}

static void restore(struct machine *machine, uint64_t number)
{
	machine->frame.saved[column_of(number)] = machine->initial.saved[column_of(number)];
}

static bool skip_block(struct cursor *code)
{
	uint64_t size = cursor_leb128(code);

	if (size > (uint64_t)(code->end - code->at))
		return false;
	code->at += size;
	return true;
}

static bool execute_on_register(struct machine *machine, uint64_t opcode, uint64_t number)
{
	int32_t *saved = &machine->frame.saved[column_of(number)];
	struct cursor *code = &machine->code;

	switch (opcode) {
	case DW_CFA_offset_extended:
		save(machine, number, cursor_leb128(code));
		return true;
	case DW_CFA_restore_extended:
		restore(machine, number);
		return true;
	case DW_CFA_def_cfa:
		machine->frame.cfa_base = number;
		machine->frame.cfa_offset = (int64_t)cursor_leb128(code);
		return true;
	case DW_CFA_def_cfa_register:
		if (machine->frame.cfa_base == UNUSUAL)
			return false;
		machine->frame.cfa_base = number;
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		*saved = UNUSUAL;
		return skip_block(code);
	default:
		return false;
	}
}

/* Returns false at an instruction that is not followed here. */
static bool execute(struct machine *machine)
{
	struct cursor *code = &machine->code;
	uint64_t opcode = cursor_unsigned(code, 1);

	switch (opcode > OPERAND_MASK ? opcode & ~OPERAND_MASK : opcode) {
	case DW_CFA_advance_loc:
		machine->advance = opcode & OPERAND_MASK;
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		machine->advance = cursor_unsigned(code, 1U << (opcode - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_offset:
		save(machine, opcode & OPERAND_MASK, cursor_leb128(code));
		return true;
	case DW_CFA_restore:
		restore(machine, opcode & OPERAND_MASK);
		return true;
	case DW_CFA_def_cfa_offset:
		machine->frame.cfa_offset = (int64_t)cursor_leb128(code);
		return true;
	case DW_CFA_def_cfa_expression:
		machine->frame.cfa_base = UNUSUAL;
		return skip_block(code);
	case DW_CFA_remember_state:
		if (machine->depth == MAX_REMEMBERED)
			return false;
		machine->remembered[machine->depth++] = machine->frame;
		return true;
	case DW_CFA_restore_state:
		if (!machine->depth)
			return false;
		machine->frame = machine->remembered[--machine->depth];
		return true;
	case DW_CFA_GNU_args_size:
		cursor_leb128(code);
		return true;
	case DW_CFA_AARCH64_negate_ra_state: /* every return address is stripped anyway */
		return UNWIND_ARM64;
	case DW_CFA_nop:
		return true;
	default:
		return execute_on_register(machine, opcode, cursor_leb128(code));
	}
}

static struct unwind_value value_of(int32_t saved, uint8_t number)
{
	return saved == UNCHANGED ? value_sum(number, 0) : value_load(UNWIND_CFA, saved);
}

static void add_row(const struct frame *frame, struct address_range range, GArray *rows)
{
	struct cfi_row row = { range, { .kind = RULE_PLAIN } };
	const int32_t *saved = frame->saved;

	if (frame->cfa_base >= UNWIND_CFA || frame->cfa_offset != (int32_t)frame->cfa_offset ||
	    saved[PC] == UNUSUAL || saved[FP] == UNUSUAL || saved[AUX] == UNUSUAL ||
	    saved[SP] != UNCHANGED || (!UNWIND_ARM64 && saved[PC] == UNCHANGED))
		return;
	row.rule.cfa = value_sum(frame->cfa_base, (int32_t)frame->cfa_offset);
	row.rule.pc = value_of(saved[PC], RETURN_ADDRESS);
	row.rule.fp = value_of(saved[FP], UNWIND_FP);
	if (!UNWIND_ARM64)
		row.rule.aux = value_of(saved[AUX], UNWIND_AUX);
	g_array_append_val(rows, row);
}

void cfi_rows_of(const struct fde_program *program, struct address_range function, GArray *rows)
{
	struct machine machine = {
		.program = program,
		.code = program->initial,
		.frame = { UNUSUAL, 0, { UNCHANGED, UNCHANGED, UNCHANGED, UNCHANGED, UNCHANGED } },
	};

	g_array_set_size(rows, 0);
	if (program->is_signal || program->return_column != RETURN_ADDRESS ||
	    program->code_factor - 1 >= 4)
		return;
	machine.initial = machine.frame;
	while (cursor_has_more(&machine.code))
		if (!execute(&machine) || machine.advance)
			return;
	machine.initial = machine.frame;
	for (machine.code = program->own; cursor_has_more(&machine.code); machine.advance = 0) {
		uint64_t size;

		if (!execute(&machine))
			return;
		size = machine.advance * program->code_factor;
		if (size >= function.end - function.start)
			break;
		if (size)
			add_row(&machine.frame,
				(struct address_range){ function.start, function.start + size },
				rows);
		function.start += size;
	}
	add_row(&machine.frame, function, rows);
}
