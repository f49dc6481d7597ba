/* Recognises CPython in a module, and knows the layouts of its versions. */
#pragma once

#include <linux/types.h>

#include "record/stacks/symbols/elf_file.h"
#include "unwind/python.h"

/* Addresses are the module's own. */
struct python_runtime {
	struct python_layout layout;
	struct address_range state;	   /* _PyRuntime */
	struct address_range evaluator[2]; /* the interpreter's loop, and its cold part */
};

/* NULL if the file holds no CPython, or one of an unknown version, which *unknown then names. */
struct python_runtime *python_runtime_find(const struct elf_file *file, const char *path,
					   char **unknown);

/* Whether the native frame is one that runs Python frames. */
bool python_runtime_evaluates(const struct python_runtime *runtime, uint64_t address);
