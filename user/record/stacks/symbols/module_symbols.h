/* All that is known of the names in one module. Nothing is read until it is asked for. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

struct module_symbols;

/*
 * Takes the files, of which either may be NULL. Without `debug`, a debug file is looked for.
 * `symbol_path` may be NULL.
 */
struct module_symbols *module_symbols_new(const char *path, struct elf_file *file,
					  struct elf_file *debug, const char *symbol_path);
void module_symbols_free(struct module_symbols *symbols);

/* Reads now what the first question would. */
void module_symbols_load(struct module_symbols *symbols);

/*
 * An array of source_frame, never empty. A function that has no symbol is called
 * "module+0xSTART", and *named is then false.
 */
GArray *module_symbols_frames(struct module_symbols *symbols, uint64_t address, bool *named);

/* The variable or field at the address, for the caller to free; NULL if there is none. */
char *module_symbols_variable(struct module_symbols *symbols, uint64_t address);
