/* Lines, inlined functions and variables, from DWARF. */
#pragma once

#include <elfutils/libdw.h>

#include "record/stacks/symbols/elf_file.h"

struct debug_info;

/* NULL if the file has no DWARF. The file must stay open. */
struct debug_info *debug_info_open(const struct elf_file *file, const char *symbol_path);
void debug_info_close(struct debug_info *info);

/* Adds to an array of source_frame, if it knows the address. A function's name may be NULL. */
void debug_info_frames(struct debug_info *info, uint64_t address, GArray *frames);

/* Such as "bank.locks[3]", for the caller to free; NULL if the address is in no variable. */
char *debug_info_variable(struct debug_info *info, uint64_t address);
