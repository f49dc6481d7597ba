/*
 * Reads the names that nearly every recording needs, the kernel's and the C library's, while the
 * BPF programs are being loaded. Each takes about a tenth of a second, which would otherwise be
 * taken from the app.
 */
#pragma once

#include "record/stacks/symbols/kernel_symbols.h"
#include "record/stacks/symbols/module_symbols.h"

struct head_start;

/* Takes the descriptor, which is -1 if there are no kernel frames. Starts threads. */
struct head_start *head_start_new(int kallsyms_fd, bool with_library, const char *symbol_path);
void head_start_free(struct head_start *head_start);

/* Returns when both are read, or soon. */
void head_start_await(const struct head_start *head_start);

/* NULL while they are being read, unless `wait`. */
const struct kernel_symbols *head_start_kernel(struct head_start *head_start, bool wait);

/* The caller's to free. NULL if this is another module, or it has not been read yet. */
struct module_symbols *head_start_take_library(struct head_start *head_start, const char *build_id);
