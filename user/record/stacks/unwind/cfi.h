/* A module's call frame information, turned into rules. */
#pragma once

#include <linux/types.h>

#include "record/stacks/symbols/elf_file.h"
#include "unwind/rule.h"

struct cfi;
struct stack_copy;

/* The file must stay open. Never NULL, though it may cover nothing. */
struct cfi *cfi_open(const struct elf_file *file);
void cfi_close(struct cfi *cfi);

/* Returns false if no FDE covers the address. *end is where the answer next changes. */
bool cfi_rule_at(struct cfi *cfi, uint64_t address, struct unwind_rule *rule, uint64_t *end);

/* The FDE that covers the address, or NULL. */
const struct address_range *cfi_function_at(const struct cfi *cfi, uint64_t address);

/* Steps by the DWARF expressions themselves, as for RULE_COMPLEX. */
enum unwind_outcome cfi_step(struct cfi *cfi, uint64_t address, struct unwind_registers *registers,
			     const struct stack_copy *stack);
