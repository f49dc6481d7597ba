/* The symbol tables of ELF files. Names point into the files, which must stay open. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

struct elf_symbol {
	struct address_range range;
	const char *name;
	uint8_t type;
	bool exported, is_weak;
};

/* Calls `visit` with each defined function and variable of the tables of that type. */
void symtab_each(const struct elf_file *file, uint32_t section_type,
		 void (*visit)(const struct elf_symbol *symbol, void *context), void *context);

/* Looks through all the file's symbols, without an index. An empty range if there is none. */
struct address_range symtab_lookup(const struct elf_file *file, const char *name);

/*
 * A sorted array of elf_symbol, from the files that are not NULL. Of several names for one address,
 * it has the one that a programmer would know. The other functions go to `namesakes`, in order.
 */
GArray *symtab_index(const struct elf_file *const *files, size_t count, GArray *namesakes);

/*
 * For two functions at one address: whether they seem to have been written apart and folded into
 * one, rather than being two names for one function.
 */
bool symtab_is_folded(const struct elf_symbol *a, const struct elf_symbol *b);
