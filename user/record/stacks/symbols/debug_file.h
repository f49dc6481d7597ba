/* Finds a module's separate debug file. One that is of another build is never taken. */
#pragma once

#include "record/stacks/symbols/elf_file.h"

struct debug_query {
	const char *path;	     /* the module's own, where it ran */
	const char *build_id;	     /* may be NULL */
	const struct elf_file *file; /* may be NULL */
	const char *symbol_path;     /* colon-separated directories; may be NULL */
	bool only_symbol_path;
};

/* Where to look, in order, for the caller to free with g_strfreev. */
char **debug_file_candidates(const struct debug_query *query);

/* Whether the candidate is of the module's build, and has more symbols than its exports. */
bool debug_file_matches(const struct debug_query *query, const struct elf_file *candidate);

/* NULL if none of the candidates will do. */
struct elf_file *debug_file_find(const struct debug_query *query);

/* The symbol table that some distributions compress into .gnu_debugdata, or NULL. */
struct elf_file *debug_file_embedded(const struct elf_file *file);

bool debug_file_has_dwarf(const struct elf_file *file);
