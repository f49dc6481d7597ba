/* Reads what the kernel sent of a code object: its strings and its table of lines. */
#pragma once

#include "record/stacks/interpreters/type.h"

void python_describe_code(const struct script_code_event *event, struct script_code *code);
int python_code_line(const struct script_code *code, uint64_t instruction);
