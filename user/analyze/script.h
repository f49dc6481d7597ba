/*
 * SQL from a rule or a recipe, which may be a user's. It opens with comments such as
 *
 *   -- title: Lock contention
 *   -- advice: A long text goes on
 *   --   in indented lines.
 *   -- needs: extent steps
 *   -- param: min_share = 0.05  What it is for
 *
 * and names each parameter as :min_share. `needs` lists parts (see part.h). It may read the
 * database, and write only TEMP tables of its own, which are dropped when it ends.
 */
#pragma once

#include <stdbool.h>

#include "model/model.h"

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

const char *script_field(const struct script *script, const char *key, const char *fallback);

/* NULL if it declares none of that name. */
struct script_parameter *script_parameter(const struct script *script, const char *name);

/* A parameter whose default is a number takes only numbers. */
int script_parameter_set(struct script_parameter *parameter, const char *value, struct error *err);

/* Receives what each SELECT yields. `columns`, which may be NULL, comes before its rows. */
struct script_sink {
	int (*columns)(void *context, sqlite3_stmt *select, struct error *err);
	int (*row)(void *context, sqlite3_stmt *select, struct error *err);
	void *context;
};

/* The values of parameters are those of `declarer`, which is usually the script itself. */
int script_run(const struct script *script, const struct script *declarer, struct model *model,
	       const struct script_sink *sink, struct error *err);

/* The index of the column with that name, or -1. */
int script_column(sqlite3_stmt *select, const char *name);
