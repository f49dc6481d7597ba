/* Rules for Go code, from the table of frame sizes that its own runtime unwinds by. */
#pragma once

#include "record/stacks/symbols/go_table.h"
#include "record/stacks/unwind/rules.h"

/* RULE_NONE outside Go code. Lowers *end to where the answer next changes. */
struct unwind_rule go_rule_at(const struct go_table *table, const struct elf_file *file,
			      uint64_t address, uint64_t *end);
