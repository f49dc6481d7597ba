/* Sorted arrays whose elements begin with a struct address_range. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

void ranges_sort(GArray *ranges);

/* The number of elements that start at or before the address. */
size_t ranges_count_up_to(GArray *ranges, uint64_t address);

/* The last element that starts at or before the address, if it holds it; else NULL. */
void *ranges_find(GArray *ranges, uint64_t address);
