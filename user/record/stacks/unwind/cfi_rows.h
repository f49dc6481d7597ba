/*
 * Runs an FDE's instructions once, for all its rows. libdw runs them from the start for each row,
 * which takes a large function a tenth of a second. Only what compilers commonly write is
 * followed here, and the other rows are left to libdw.
 */
#pragma once

#include "record/stacks/symbols/fde_index.h"
#include "unwind/rule.h"

struct cfi_row {
	struct address_range range;
	struct unwind_rule rule;
};

/* Fills `rows` with cfi_row, in order. */
void cfi_rows_of(const struct fde_program *program, struct address_range function, GArray *rows);
