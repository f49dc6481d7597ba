/*
 * Rules for code that has no call frame information, where its origin says what it must be: the
 * linker's stubs, the C library's start-up code and trampolines, musl, Go, V8's built-ins,
 * and the assembly of a few well-known libraries.
 * Any other such code breaks the stack, since a guess could invent callers.
 */
#pragma once

#include "record/stacks/unwind/cfi.h"

struct gaps;

/* Both must outlive it. */
struct gaps *gaps_new(const struct elf_file *file, struct cfi *cfi);
void gaps_free(struct gaps *gaps);

/* Lowers *end to where the answer next changes. */
struct unwind_rule gaps_rule_at(const struct gaps *gaps, uint64_t address, uint64_t *end);
/* Mends a rule from call frame information that is known to be wrong. Lowers *end likewise. */
void gaps_correct(const struct gaps *gaps, uint64_t address, struct unwind_rule *rule,
		  uint64_t *end);
