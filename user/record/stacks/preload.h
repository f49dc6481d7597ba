/*
 * Reads the names that nearly every recording needs, the kernel's and the C library's, while the
 * BPF programs are being loaded. Each takes about a tenth of a second, which would otherwise be
 * taken from the app.
 */
#pragma once

#include "record/stacks/symbols/kernel_symbols.h"
#include "record/stacks/symbols/module_symbols.h"

struct preload;

/* Takes the descriptor, which is -1 if there are no kernel frames. Starts threads. */
struct preload *preload_new(int kallsyms_fd, bool with_library, const char *symbol_path);
void preload_free(struct preload *preload);

/* Returns when both are read, or soon. */
void preload_await(const struct preload *preload);

/* NULL while they are being read, unless `wait`. */
const struct kernel_symbols *preload_kernel(struct preload *preload, bool wait);

/* The caller's to free. NULL if this is another module, or it has not been read yet. */
struct module_symbols *preload_take_library(struct preload *preload, const char *build_id);
