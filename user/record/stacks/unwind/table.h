/* A module's unwind table. Each chunk is compiled when it is first needed. */
#pragma once

#include "record/stacks/symbols/elf_file.h"
#include "record/stacks/unwind/cfi.h"
#include "record/stacks/unwind/rules.h"

struct unwind_table;

/* From the start of the first chunk to the end of the last. Empty if it cannot have a table. */
struct address_range unwind_table_extent(const struct elf_file *file);

/* The file and the rules must outlive it. */
struct unwind_table *unwind_table_new(const struct elf_file *file, struct rules *rules);
void unwind_table_free(struct unwind_table *table);

/* An array of unwind_row, for the chunk that holds an address of the extent. */
const GArray *unwind_table_chunk(struct unwind_table *table, uint64_t address);

const struct unwind_rule *unwind_table_rule(struct unwind_table *table, uint64_t address);
struct cfi *unwind_table_cfi(const struct unwind_table *table);
