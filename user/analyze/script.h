/*
 * The SQL of a view, part, rule, measure or recipe. It opens with comments such as
 *
 *   -- title: Lock contention
 *   -- advice: A long text goes on
 *   --   in indented lines.
 *   -- needs: extent steps
 *   -- param: min_share = 0.05  What it is for
 *
 * and names each parameter as :min_share. `needs` lists parts (see part.h).
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "base/error.h"

struct script_parameter {
	char *name, *value, *help;
};

struct script {
	char *origin; /* for messages */
	char *sql;
	GHashTable *fields;
	GPtrArray *parameters; /* of struct script_parameter */
};

int script_parse(const char *origin, const char *text, struct script **out, struct error *err);
int script_load(const char *path, struct script **script, struct error *err);
void script_free(struct script *script);

/* For SQL that is built in, and so is known to be well formed. */
struct script *script_built_in(const char *origin, const char *text);

const char *script_field(const struct script *script, const char *key, const char *fallback);

/* NULL if it declares none of that name. */
struct script_parameter *script_parameter(const struct script *script, const char *name);

bool script_parameter_is_number(const struct script_parameter *parameter);

/* A parameter whose default is a number takes only numbers. */
int script_parameter_set(struct script_parameter *parameter, const char *value, struct error *err);
