/* What a module may do, going by the functions that it uses. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

bool module_starts_processes(const struct elf_file *file);

/* By exceptions, coroutines, Go's moving stacks, or code that it may load. */
bool module_reads_return_addresses(const struct elf_file *file);

/* Whether a function of this name is known to use its own return address, or to have none. */
bool function_reads_return_address(const char *name);

/* On x86, some kernels return through a syscall that a seccomp filter may answer by killing. */
bool release_has_safe_return_probes(const char *release);
bool kernel_has_safe_return_probes(void);

bool module_is_go(const struct elf_file *file);

/* Whether the file is the distribution's, which untraced processes are likely to run too. */
bool is_system_path(const char *path);

bool is_loader_path(const char *path);
