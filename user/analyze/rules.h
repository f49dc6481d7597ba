/* The rules to apply: a GPtrArray of struct rule, in order of name. */
#pragma once

#include "analyze/script.h"

struct rule {
	char *name;
	struct script *script;
};

int rules_built_in(GPtrArray **rules, struct error *err);

/* Adds each NAME.sql of the directory. One with the name of another replaces it. */
int rules_add_directory(GPtrArray *rules, const char *directory, struct error *err);

/* Applies "RULE.PARAMETER=VALUE". */
int rules_set(GPtrArray *rules, const char *setting, struct error *err);

/* Drops the rules of other groups. One that names no group is in all. */
void rules_keep_group(GPtrArray *rules, const char *group);
