/* The kernel's functions, from /proc/kallsyms. */
#pragma once

#include <stdint.h>

#include "record/stacks/symbols/symtab.h"

struct kernel_symbols;

/* Takes the descriptor. If it is negative, or the addresses are hidden, nothing is ever found. */
struct kernel_symbols *kernel_symbols_read(int fd);
void kernel_symbols_free(struct kernel_symbols *symbols);

const struct elf_symbol *kernel_symbols_find(const struct kernel_symbols *symbols,
					     uint64_t address);

/* Where the kernel's code starts. It is random at each boot, and must not reach the session. */
uint64_t kernel_symbols_base(const struct kernel_symbols *symbols);

/* How many of the first frames are those of the tracing itself. */
size_t kernel_symbols_count_hook_frames(const struct kernel_symbols *symbols,
					const uint64_t *addresses, size_t count);
