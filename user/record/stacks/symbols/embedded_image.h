/* Finds an ELF image that lies within another file, as a library does in an archive. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

/* The image that has code in those bytes of the file, or NULL. Takes the descriptor. */
struct elf_file *embedded_image_find(int fd, uint64_t offset, uint64_t size);
