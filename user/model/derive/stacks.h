/* Derives `frame` and `stack` from the recorded traces and symbols. */
#pragma once

#include "model/model.h"

/* Traces that differ only in addresses are one stack, which has the id of the first. */
struct stack_aliases;

/*
 * Also renames the stacks in the rows loaded so far. The caller frees `aliases`, even on failure.
 */
int derive_stacks(sqlite3 *db, struct stack_aliases **aliases, struct error *err);

/* The stack of a trace; 0 if the trace is unknown. */
int64_t stack_alias(const struct stack_aliases *aliases, int64_t trace_id);

void stack_aliases_free(struct stack_aliases *aliases);
