/* An ELF file's call frame information: compiling it, and stepping by what comes out. */
#include "fuzz.h"
#include "record/stacks/unwind/stack_copy.h"
#include "record/stacks/unwind/table.h"

#define STACK 0x7ffc00000000
#define MAX_CODE_BYTES 2048

static void step_from(struct unwind_table *table, uint64_t address, const struct stack_copy *stack)
{
	const struct unwind_rule *rule = unwind_table_rule(table, address);
	struct unwind_registers registers = { .pc = address };

	for (size_t slot = 0; slot < UNWIND_SLOTS; slot++)
		registers.slots[slot] = STACK + 8 * slot;
	unwind_begin(&registers);
	if (rule->kind == RULE_COMPLEX)
		cfi_step(unwind_table_cfi(table), address, &registers, stack);
	else if (rule->kind != RULE_NONE)
		stack_copy_step(stack, rule, &registers);
}

static void step_everywhere(const struct elf_file *file, const struct stack_copy *stack)
{
	const struct address_range code = elf_file_extent(file, PF_X);
	const struct address_range extent = unwind_table_extent(file);
	struct unwind_table *table;
	struct rules *rules;

	if (extent.start == extent.end)
		return;
	rules = rules_new();
	table = unwind_table_new(file, rules);
	for (uint64_t at = 0; at < MAX_CODE_BYTES && range_has(&extent, code.start + at); at += 3)
		step_from(table, code.start + at, stack);
	unwind_table_free(table);
	rules_free(rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct elf_file *file = elf_file_take(input_as_file(data, size));
	struct stack_copy *stack;

	if (!file)
		return 0;
	stack = stack_copy_new();
	stack_copy_add(stack, STACK, data, MIN(size, 1024));
	step_everywhere(file, stack);
	stack_copy_free(stack);
	elf_file_close(file);
	return 0;
}
