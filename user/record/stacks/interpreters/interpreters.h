/* The interpreters whose scripts' frames are shown. */
#pragma once

#include "record/stacks/interpreters/type.h"

/* By enum interpreter_kind. NULL for INTERPRETER_NONE. */
extern const struct interpreter_type *const interpreter_types[INTERPRETER_KINDS];

/* The event has all its `line_table_bytes`. NULL if it is of no known kind. */
struct script_code *script_code_new(const struct script_code_event *event);
void script_code_free(struct script_code *code);
