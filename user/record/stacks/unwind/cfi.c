#include "record/stacks/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#include "record/stacks/symbols/fde_index.h"
#include "record/stacks/symbols/ranges.h"
#include "record/stacks/unwind/cfi_rows.h"
#include "record/stacks/unwind/expression.h"
#include "record/stacks/unwind/rules.h"

struct cfi_source {
	Dwarf_CFI *frames;
	struct frame_section section;
	GArray *functions; /* fde */
};

enum {
	EH_FRAME,
	DEBUG_FRAME,
	SOURCES
};

struct cfi {
	Dwarf *dwarf;
	struct cfi_source sources[SOURCES];
	GArray *rows;		    /* of the last FDE that was asked about */
	struct address_range reach; /* where they are known to hold */
};

struct cfi *cfi_open(const struct elf_file *file)
{
	struct cfi *cfi = g_new0(struct cfi, 1);

	cfi->sources[EH_FRAME].frames = dwarf_getcfi_elf(file->elf);
	cfi->sources[EH_FRAME].section = frame_section_eh(file);
	/* Go's own table says more, and opening its DWARF would uncompress all of it. */
	if (fde_debug_frame_section(file) && !elf_file_section(file, ".go.buildinfo", NULL))
		cfi->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (cfi->dwarf) {
		cfi->sources[DEBUG_FRAME].frames = dwarf_getcfi(cfi->dwarf);
		cfi->sources[DEBUG_FRAME].section = frame_section_debug(file);
	}
	for (int i = 0; i < SOURCES; i++)
		cfi->sources[i].functions = fde_index(&cfi->sources[i].section);
	cfi->rows = g_array_new(false, false, sizeof(struct cfi_row));
	return cfi;
}

void cfi_close(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->sources[EH_FRAME].frames);
	dwarf_end(cfi->dwarf);
	for (int i = 0; i < SOURCES; i++)
		g_array_unref(cfi->sources[i].functions);
	g_array_unref(cfi->rows);
	g_free(cfi);
}

const struct address_range *cfi_function_at(const struct cfi *cfi, uint64_t address)
{
	return ranges_find(cfi->sources[EH_FRAME].functions, address)
		       ?: ranges_find(cfi->sources[DEBUG_FRAME].functions, address);
}

/* Lowers *end to the nearest place at which another FDE may take over. */
static const struct fde *fde_at(const struct cfi_source *source, uint64_t address, uint64_t *end)
{
	const struct fde *all = (const struct fde *)source->functions->data;
	size_t count = ranges_count_up_to(source->functions, address);

	if (count < source->functions->len)
		*end = MIN(*end, all[count].range.start);
	if (!count || address >= all[count - 1].range.end)
		return NULL;
	*end = MIN(*end, all[count - 1].range.end);
	return &all[count - 1];
}

/* The caller frees it. */
static Dwarf_Frame *frame_at(struct cfi *cfi, uint64_t address, uint64_t *end)
{
	Dwarf_Frame *frame;

	*end = UINT64_MAX;
	for (int i = 0; i < SOURCES; i++)
		if (fde_at(&cfi->sources[i], address, end) &&
		    !dwarf_cfi_addrframe(cfi->sources[i].frames, address, &frame))
			return frame;
	return NULL;
}

/* NULL if libdw must be asked. */
static const struct cfi_row *common_row_at(struct cfi *cfi, uint64_t address, uint64_t *end)
{
	struct fde_program program;

	if (range_has(&cfi->reach, address)) {
		*end = cfi->reach.end;
		return ranges_find(cfi->rows, address);
	}
	*end = UINT64_MAX;
	for (int i = 0; i < SOURCES; i++) {
		const struct fde *fde = fde_at(&cfi->sources[i], address, end);

		if (!fde)
			continue;
		if (!fde_read_program(&cfi->sources[i].section, fde, &program))
			return NULL;
		cfi_rows_of(&program, fde->range, cfi->rows);
		cfi->reach = (struct address_range){ address, *end };
		return ranges_find(cfi->rows, address);
	}
	return NULL;
}

static bool set_offset(struct unwind_value *value, uint64_t base, uint64_t offset)
{
	*value = (struct unwind_value){ .how = VALUE_SUM, .base = base, .offset = (int32_t)offset };
	return base <= UNWIND_CFA && value->offset == (int64_t)offset;
}

/* Reads "base + offset" from the start of an expression. Returns the operations used, or 0. */
static size_t match_sum(const Dwarf_Op *ops, size_t count, struct unwind_value *value)
{
	if (ops->atom == DW_OP_call_frame_cfa) {
		bool adds = count > 1 && ops[1].atom == DW_OP_plus_uconst;

		return set_offset(value, UNWIND_CFA, adds ? ops[1].number : 0) ? 1 + adds : 0;
	}
	if (ops->atom >= DW_OP_breg0 && ops->atom <= DW_OP_breg31)
		return set_offset(value, ops->atom - DW_OP_breg0, ops->number);
	return ops->atom == DW_OP_bregx && ops->number < UNWIND_CFA &&
	       set_offset(value, ops->number, ops->number2);
}

/* The linker's expression: sp + 8 + ((pc & 15) >= N) * 8. */
static bool match_plt(const Dwarf_Op *ops, size_t count, struct unwind_rule *rule)
{
	static const uint8_t atoms[] = { DW_OP_breg7, DW_OP_breg16, DW_OP_lit15, DW_OP_and, 0,
					 DW_OP_ge,    DW_OP_lit3,   DW_OP_shl,	 DW_OP_plus };

	if (UNWIND_ARM64 || count != sizeof(atoms) || ops[1].number || ops[4].atom < DW_OP_lit0 ||
	    ops[4].atom > DW_OP_lit15)
		return false;
	for (size_t i = 0; i < count; i++)
		if (atoms[i] && ops[i].atom != atoms[i])
			return false;
	rule->kind = RULE_PLT;
	rule->plt_pushed = ops[4].atom - DW_OP_lit0;
	return true;
}

static bool translate_cfa(Dwarf_Frame *frame, struct unwind_rule *rule)
{
	size_t count, used;
	Dwarf_Op *ops;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return false;
	used = match_sum(ops, count, &rule->cfa);
	if (!used)
		return false;
	if (used < count && ops[used].atom == DW_OP_deref) {
		rule->cfa.how = VALUE_LOAD;
		used++;
		if (used < count && ops[used].atom == DW_OP_plus_uconst &&
		    ops[used].number <= INT16_MAX)
			rule->cfa.addend = (int16_t)ops[used++].number;
	}
	return used == count || match_plt(ops, count, rule);
}

/* libdw starts each expression of a register by pushing the CFA, which few of them use. */
static bool translate_expression(const Dwarf_Op *ops, size_t count, struct unwind_value *value)
{
	bool is_value = ops[count - 1].atom == DW_OP_stack_value;

	if (count == 1 && ops->atom == DW_OP_regx)
		return ops->number < UNWIND_CFA && set_offset(value, ops->number, 0);
	count -= is_value;
	if (count == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom != DW_OP_plus_uconst) {
		ops++;
		count--;
	}
	if (!count || match_sum(ops, count, value) != count)
		return false;
	value->how = is_value ? VALUE_SUM : VALUE_LOAD;
	return true;
}

/*
 * Leaves VALUE_UNKNOWN only for a return address that is undefined. libdw also says that of a
 * saved register that has not been touched.
 */
static bool translate_register(Dwarf_Frame *frame, int number, bool is_return_address,
			       struct unwind_value *value)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;
	if (count)
		return translate_expression(ops, count, value);
	if (ops && is_return_address)
		return true;
	return number < UNWIND_CFA && set_offset(value, (uint64_t)number, 0);
}

/* longjmp and setcontext give the stack pointer a rule of its own. */
static bool cfa_is_callers_sp(Dwarf_Frame *frame)
{
	struct unwind_value sp = { 0 };

	return translate_register(frame, UNWIND_SP, false, &sp) && sp.how == VALUE_SUM &&
	       !sp.offset && (sp.base == UNWIND_CFA || sp.base == UNWIND_SP);
}

static struct unwind_rule translate(Dwarf_Frame *frame, int return_address, bool is_signal)
{
	const struct unwind_rule complex = { .kind = RULE_COMPLEX };
	struct unwind_rule rule = { .kind = is_signal ? RULE_SIGNAL : RULE_PLAIN,
				    .entered_by_return = is_signal };

	if (!translate_register(frame, return_address, true, &rule.pc))
		return complex;
	if (rule.pc.how == VALUE_UNKNOWN)
		return rule_end();
	if (!translate_cfa(frame, &rule) ||
	    !translate_register(frame, UNWIND_FP, false, &rule.fp) ||
	    !(is_signal || cfa_is_callers_sp(frame)))
		return complex;
	/* A call leaves nothing of the caller's in the link register. */
	if ((!UNWIND_ARM64 || is_signal) &&
	    !translate_register(frame, UNWIND_AUX, false, &rule.aux))
		return complex;
	return rule;
}

bool cfi_rule_at(struct cfi *cfi, uint64_t address, struct unwind_rule *rule, uint64_t *end)
{
	const struct cfi_row *row = common_row_at(cfi, address, end);
	Dwarf_Frame *frame;
	Dwarf_Addr row_end;
	int return_address;
	bool is_signal;

	if (row) {
		*rule = row->rule;
		*end = MIN(*end, row->range.end);
		return true;
	}
	frame = frame_at(cfi, address, end);
	if (!frame)
		return false;
	return_address = dwarf_frame_info(frame, NULL, &row_end, &is_signal);
	if (row_end > address)
		*end = MIN(*end, row_end);
	*rule = translate(frame, return_address, is_signal);
	free(frame);
	return true;
}

static uint64_t callers_register(Dwarf_Frame *frame, int number,
				 const struct unwind_registers *registers,
				 const struct stack_copy *stack)
{
	const Dwarf_Op unchanged = { .atom = DW_OP_regx, .number = (Dwarf_Word)number };
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return UNWIND_UNREADABLE;
	if (count)
		return expression_at_location(ops, count, registers, stack);
	if (number == UNWIND_SP)
		return registers->slots[UNWIND_CFA];
	return number < UNWIND_CFA && UNWIND_ALL_KNOWN >> number & 1
		       ? expression_at_location(&unchanged, 1, registers, stack)
		       : UNWIND_UNREADABLE;
}

enum unwind_outcome cfi_step(struct cfi *cfi, uint64_t address, struct unwind_registers *registers,
			     const struct stack_copy *stack)
{
	uint64_t end, pc, sp, fp, aux = UNWIND_UNREADABLE;
	g_autofree Dwarf_Frame *frame = frame_at(cfi, address, &end);
	Dwarf_Op *ops;
	size_t count;
	bool is_signal;

	if (!frame || dwarf_frame_cfa(frame, &ops, &count))
		return UNWIND_BROKEN;
	registers->slots[UNWIND_CFA] = expression_value(ops, count, registers, stack);
	if (registers->slots[UNWIND_CFA] == UNWIND_UNREADABLE)
		return UNWIND_BROKEN;
	registers->known |= 1ULL << UNWIND_CFA;
	pc = callers_register(frame, dwarf_frame_info(frame, NULL, NULL, &is_signal), registers,
			      stack);
	sp = callers_register(frame, UNWIND_SP, registers, stack);
	fp = callers_register(frame, UNWIND_FP, registers, stack);
	if (!UNWIND_ARM64 || is_signal)
		aux = callers_register(frame, UNWIND_AUX, registers, stack);
	if (sp == UNWIND_UNREADABLE)
		return UNWIND_BROKEN;
	return unwind_enter(registers, pc, sp, fp, aux, is_signal);
}
