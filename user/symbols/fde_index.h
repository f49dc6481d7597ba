/* The bounds of functions, by their call frame information. libdw has no way to list them. */
#pragma once

#include "symbols/elf_file.h"

/* A sorted array of address_range, from .eh_frame; empty if there is none. */
GArray *fde_index_of_eh_frame(const struct elf_file *file);

/* Likewise from .debug_frame, which libdw has opened and so has uncompressed. */
GArray *fde_index_of_debug_frame(const struct elf_file *file);

/* The section, under either of its names, or NULL. */
Elf_Scn *fde_debug_frame_section(const struct elf_file *file);
