/* What --probe [FILE:]GLOB picks. */
#pragma once

#include "record/sources/probes/uprobes.h"

struct pattern {
	const char *text;
	char *file;	 /* may be NULL */
	char *real_path; /* of `file`, if that is there */
	const char *glob;
	bool has_module, has_match;
};

struct match {
	struct address_range range;
	char *name;	    /* as a programmer writes it */
	GQuark symbol;	    /* as the linker has it, less any version */
	char *same_code_as; /* another function, whose calls are counted too; mostly NULL */
	bool is_weak;
	bool is_chosen_at_run_time; /* an IFUNC, whose address is that of its resolver */
};

/* `text` must outlive the pattern. */
int pattern_parse(const char *text, struct pattern *pattern, struct error *err);
void pattern_clear(gpointer data);

/* An array of struct match: the module's functions that any pattern picks, each address once. */
GArray *patterns_match(GArray *patterns, const struct probed_module *module,
		       const char *symbol_path);

/* Says why a pattern has matched nothing in these modules, and what comes nearest. */
void pattern_explain_miss(const struct pattern *pattern, const GPtrArray *modules,
			  const char *symbol_path);
