/* A Python function, as the kernel described its code object. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unwind/events.h"

struct python_code {
	char *name, *file;
	int first_line;
	unsigned int minor_version;
	size_t line_table_bytes;
	uint8_t line_table[];
};

/* The event has all its `line_table_bytes`. */
struct python_code *python_code_new(const struct python_code_event *event);
void python_code_free(struct python_code *code);

/* The line of an instruction, by its index; 0 if it has none. */
int python_code_line(const struct python_code *code, uint64_t instruction);
