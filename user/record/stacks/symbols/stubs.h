/* Names for code that has no symbol of its own, but plainly belongs to one. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

/*
 * A sorted array of elf_symbol, with its names in `strings`:
 * - "NAME@plt" for the stubs that call other modules;
 * - the bodies that some of glibc's and the vDSO's functions jump to, under the name that was
 *   called. `functions` is the file's index of FDEs.
 */
GArray *stubs_index(const struct elf_file *file, GArray *functions, GStringChunk *strings);
