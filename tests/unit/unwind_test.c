/* The unwind tables, against libdw's own answers for the system's libraries. */
#include <criterion/criterion.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <link.h>

#include "record/stacks/symbols/cursor.h"
#include "record/stacks/unwind/table.h"
#if !UNWIND_ARM64
#include "record/stacks/unwind/x86_flow.h"
#endif
#include "unwind/step.h"

#define LIBRARIES 120
#define MAX_LIBRARY_BYTES (4 << 20)

struct tally {
	size_t libraries, rows, complex, corrected;
};

/* Every word of this memory can be read, and no two are alike. */
static __u64 unwind_read(struct unwind_memory *memory, __u64 address)
{
	(void)memory;
	return (address * 0x9e3779b97f4a7c15ULL) >> 17;
}

static struct unwind_registers registers_at(uint64_t pc)
{
	struct unwind_registers registers = { .pc = pc, .known = UNWIND_ALL_KNOWN, .exact = 1 };

	for (uint64_t i = 0; i < UNWIND_CFA; i++)
		registers.slots[i] = unwind_read(NULL, i + 1);
	return registers;
}

static uint64_t binary_operation(uint8_t atom, uint64_t a, uint64_t b)
{
	if (atom == DW_OP_and)
		return a & b;
	if (atom == DW_OP_ge)
		return a >= b;
	if (atom == DW_OP_shl)
		return a << (b & 63);
	cr_assert_eq(atom, DW_OP_plus, "a table has a rule for operation %#x", atom);
	return a + b;
}

static uint64_t evaluate(const Dwarf_Op *ops, size_t count, const struct unwind_registers *from)
{
	uint64_t stack[16] = { 0 }, *top = stack;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_call_frame_cfa) {
			*++top = from->slots[UNWIND_CFA];
		} else if (op->atom == DW_OP_bregx) {
			*++top = from->slots[op->number] + op->number2;
		} else if (!UNWIND_ARM64 && op->atom == DW_OP_breg16) {
			*++top = from->pc + op->number;
		} else if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31) {
			*++top = from->slots[op->atom - DW_OP_breg0] + op->number;
		} else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31) {
			*++top = op->atom - DW_OP_lit0;
		} else if (op->atom == DW_OP_plus_uconst) {
			*top += op->number;
		} else if (op->atom == DW_OP_deref) {
			*top = unwind_read(NULL, *top);
		} else if (op->atom != DW_OP_stack_value && top > stack) {
			top--;
			*top = binary_operation(op->atom, top[0], top[1]);
		}
	}
	return *top;
}

/* 0 if libdw says that it is undefined. */
static uint64_t libdw_register(Dwarf_Frame *frame, int number, const struct unwind_registers *from)
{
	Dwarf_Op room[3], *ops;
	uint64_t result;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count) || (!count && ops))
		return 0;
	if (!count || ops->atom == DW_OP_regx)
		return from->slots[count ? ops->number : (Dwarf_Word)number];
	result = evaluate(ops, count, from);
	return ops[count - 1].atom == DW_OP_stack_value ? result : unwind_read(NULL, result);
}

static bool agrees(Dwarf_Frame *frame, const struct unwind_rule *rule, uint64_t address)
{
	struct unwind_registers before = registers_at(address), after = before;
	enum unwind_outcome outcome = unwind_step(rule, &after, NULL);
	bool is_signal;
	int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;

	if (!libdw_register(frame, column, &before))
		return outcome == UNWIND_COMPLETE;
	if (outcome != UNWIND_GO_ON || dwarf_frame_cfa(frame, &ops, &count))
		return false;
	before.slots[UNWIND_CFA] = evaluate(ops, count, &before);
	return after.exact == is_signal && after.slots[UNWIND_SP] == before.slots[UNWIND_CFA] &&
	       after.pc == (libdw_register(frame, column, &before) & UNWIND_CODE_MASK) &&
	       after.slots[UNWIND_FP] ==
		       (libdw_register(frame, UNWIND_FP, &before) ?: before.slots[UNWIND_FP]) &&
	       (UNWIND_ARM64 ||
		after.slots[UNWIND_AUX] ==
			(libdw_register(frame, UNWIND_AUX, &before) ?: before.slots[UNWIND_AUX]));
}

/* The linker's own list of FDEs, so that none can be missed by the code under test. */
static GArray *function_starts(const struct elf_file *file)
{
	const GElf_Phdr *header = elf_file_segment(file, PT_GNU_EH_FRAME);
	GArray *starts = g_array_new(false, false, sizeof(uint64_t));
	size_t size = 0;
	const uint8_t *bytes = header ? elf_file_at(file, header->p_vaddr, &size) : NULL;
	struct cursor table;

	if (size < 12 || bytes[3] != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return starts;
	table = (struct cursor){ bytes + 8, bytes + size };
	for (uint64_t count = cursor_unsigned(&table, 4); count--; cursor_signed(&table, 4)) {
		uint64_t start = header->p_vaddr + (uint64_t)cursor_signed(&table, 4);

		g_array_append_val(starts, start);
	}
	return starts;
}

/* Checks the first and the last byte of each row. */
static void compare_library(const char *path, const struct elf_file *file, struct tally *tally)
{
	g_autoptr(GArray) starts = function_starts(file);
	Dwarf_CFI *oracle = dwarf_getcfi_elf(file->elf);
	struct rules *rules = rules_new();
	struct unwind_table *table = unwind_table_new(file, rules);
	Dwarf_Addr address = 0, end;
	Dwarf_Frame *frame;

	for (size_t i = 0; i < starts->len; i++) {
		for (address = MAX(address, g_array_index(starts, uint64_t, i));
		     !dwarf_cfi_addrframe(oracle, address, &frame); address = end) {
			const struct unwind_rule *rule = unwind_table_rule(table, address);

			dwarf_frame_info(frame, NULL, &end, NULL);
			tally->rows++;
			tally->complex += rule->kind == RULE_COMPLEX;
			if (rule->kind == RULE_END && !agrees(frame, rule, address))
				tally->corrected++;
			else if (rule != unwind_table_rule(table, end - 1) ||
				 (rule->kind != RULE_COMPLEX &&
				  !(agrees(frame, rule, address) && agrees(frame, rule, end - 1))))
				cr_assert_fail("%s differs at %#lx", path, address);
			free(frame);
		}
	}
	tally->libraries += starts->len > 0;
	unwind_table_free(table);
	rules_free(rules);
	dwarf_cfi_end(oracle);
}

static int note_libc(struct dl_phdr_info *info, size_t size, void *path)
{
	(void)size;
	*(const char **)path = info->dlpi_name;
	return g_str_has_suffix(info->dlpi_name, "/libc.so.6");
}

static const char *libc_path(void)
{
	const char *path;

	cr_assert(dl_iterate_phdr(note_libc, &path));
	return path;
}

static bool is_hard(const char *name)
{
	return g_str_has_prefix(name, "libc.so.") || g_str_has_prefix(name, "ld-linux") ||
	       g_str_has_prefix(name, "libcrypto.so.") || g_str_has_prefix(name, "libgcrypt.so.") ||
	       g_str_has_prefix(name, "libstdc++.so.") || g_str_has_prefix(name, "libmvec.so.");
}

Test(unwind, tables_agree_with_libdw_at_every_row)
{
	g_autofree char *dir = g_path_get_dirname(libc_path());
	g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
	struct tally tally = { 0 };

	for (const char *name; (name = g_dir_read_name(listing));) {
		g_autofree char *path = g_build_filename(dir, name, NULL);
		struct elf_file *file =
			g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : elf_file_open(path);

		if (file && file->header.e_type == ET_DYN &&
		    (is_hard(name) ||
		     (tally.libraries < LIBRARIES && file->size < MAX_LIBRARY_BYTES)))
			compare_library(path, file, &tally);
		elf_file_close(file);
	}
	cr_log_info("%zu libraries, %zu rows, %zu complex", tally.libraries, tally.rows,
		    tally.complex);
	cr_assert_geq(tally.libraries, 100);
	cr_assert_gt(tally.rows, 100000);
	cr_assert_eq(tally.corrected, !UNWIND_ARM64, "glibc errs once, at the end of a context");
	cr_assert_lt(tally.complex, tally.rows / 500);
}

#if !UNWIND_ARM64
struct flow_check {
	struct unwind_table *table;
	size_t instructions, wrong;
};

static void check_instruction(void *context, struct address_range range,
			      const struct unwind_rule *inferred)
{
	struct flow_check *check = context;
	const struct unwind_rule *truth = unwind_table_rule(check->table, range.start);

	if (truth->kind != RULE_PLAIN || truth->cfa.base != UNWIND_SP)
		return;
	check->instructions++;
	check->wrong +=
		inferred->cfa.base != UNWIND_SP || inferred->cfa.offset != truth->cfa.offset;
}

/* The analysis is meant for musl, which has nothing to compare with. */
Test(unwind, code_analysis_finds_the_frames_that_the_compiler_describes)
{
	struct elf_file *file = elf_file_open(libc_path());
	struct elf_file *bare =
		elf_file_of_bytes(&(Elf64_Ehdr){ .e_ident = "\177ELF\2\1\1" }, sizeof(Elf64_Ehdr));
	struct rules *rules = rules_new();
	struct flow_check check = { .table = unwind_table_new(file, rules) };
	struct x86_flow *flow;
	struct cfi *nothing;
	GElf_Shdr text;

	cr_assert(bare && elf_file_section(file, ".text", &text));
	nothing = cfi_open(bare);
	flow = x86_flow_new(file, nothing);
	x86_flow_cover(flow, (struct address_range){ text.sh_addr, text.sh_addr + text.sh_size });
	x86_flow_each(flow, check_instruction, &check);
	cr_log_info("%zu instructions, %zu wrong", check.instructions, check.wrong);
	cr_assert_gt(check.instructions, 100000);
	cr_assert_lt(check.wrong, check.instructions / 100);

	x86_flow_free(flow);
	cfi_close(nothing);
	unwind_table_free(check.table);
	rules_free(rules);
	elf_file_close(bare);
	elf_file_close(file);
}
#endif
