/* The bounds of functions, by their call frame information. libdw has no way to list them. */
#pragma once

#include "record/stacks/symbols/cursor.h"
#include "record/stacks/symbols/elf_file.h"

struct frame_section {
	const struct elf_file *file;
	Elf_Data *data; /* NULL if there is none */
	uint64_t address;
	bool is_eh_frame;
};

struct fde {
	struct address_range range;
	uint64_t offset; /* in its section */
};

/* An FDE's instructions, and what its CIE says of them. */
struct fde_program {
	struct cursor initial, own;
	uint64_t code_factor, return_column;
	int64_t data_factor;
	bool is_signal;
};

struct frame_section frame_section_eh(const struct elf_file *file);
/* .debug_frame, which libdw has opened and so has uncompressed. */
struct frame_section frame_section_debug(const struct elf_file *file);
/* That section, under either of its names, or NULL. */
Elf_Scn *fde_debug_frame_section(const struct elf_file *file);

/* A sorted array of fde. */
GArray *fde_index(const struct frame_section *section);
GArray *fde_index_of_eh_frame(const struct elf_file *file);

bool fde_read_program(const struct frame_section *section, const struct fde *fde,
		      struct fde_program *program);
