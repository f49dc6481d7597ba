/* What a module may do, going by the functions that it uses. */
#pragma once

#include "symbols/elf_file.h"

/* Whether it calls a function of another module whose name matches one of the globs. */
bool module_imports(const struct elf_file *file, const char *const *globs);

bool module_starts_processes(const struct elf_file *file);

/* By exceptions, coroutines or Go's moving stacks, none of which survives a return probe. */
bool module_reads_return_addresses(const struct elf_file *file);

bool module_is_go(const struct elf_file *file);

/* Whether the path is one of the distribution's, which strangers are likely to run. */
bool path_is_systems(const char *path);
