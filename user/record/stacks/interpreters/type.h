/* What the collector asks of each kind of interpreter. */
#pragma once

#include <linux/types.h>

#include "record/stacks/symbols/elf_file.h"
#include "unwind/events.h"

/* A script's function, as the kernel described its code object. */
struct script_code {
	char *name, *file;
	bool is_hidden; /* the interpreter made it up */
	int first_line;
	unsigned int interpreter, dialect;
	size_t line_table_bytes;
	uint8_t line_table[];
};

struct interpreter_type {
	const char *module;	 /* that its scripts' frames have */
	const char *global_lock; /* what a futex among its globals is called */
	const char *loss;	 /* under which one that cannot be read is counted */
	/*
	 * Whether the file holds one that can be read. Addresses are the file's own. For one that
	 * cannot, *refusal says why and what to do.
	 */
	bool (*find)(const struct elf_file *file, const char *path, struct interpreter *found,
		     char **refusal);
	/* Fills in the name, the file and is_hidden. */
	void (*describe)(const struct script_code_event *event, struct script_code *code);
	/* The line of an instruction, by its index; 0 if it has none. */
	int (*line)(const struct script_code *code, uint64_t instruction);
};
