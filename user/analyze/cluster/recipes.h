/*
 * A recipe is a directory. Its rank.sql runs on each input, and yields rows with a column `rank`.
 * Its job.sql runs once, sees those rows as `gathered`, and yields the recipe's table. It may have
 * only one of the two.
 */
#pragma once

#include "analyze/script.h"

struct recipe {
	char *name;
	struct script *rank, *job;
	struct script *header; /* the first of those, with the parameters of both */
	bool is_named;	       /* rather than chosen by "all" */
};

/* A GPtrArray of struct recipe. */
int recipes_built_in(GPtrArray **recipes, struct error *err);

/* Adds the recipe in the directory, or else each one under it. It replaces one of the same name. */
int recipes_add_directory(GPtrArray *recipes, const char *directory, struct error *err);

/* Keeps those that `modes` names: "all", or a comma list of names or of recipes' directories. */
int recipes_select(GPtrArray *recipes, const char *modes, bool has_baseline, struct error *err);

/* Whether the directory itself is a recipe. */
bool recipes_is_directory(const char *path);

/* Fails with the reason if `name` is a recipe of msprof-analyze's that we do not have. */
int recipes_check_provided(const GPtrArray *recipes, const char *name, struct error *err);

/*
 * A key of its header, or NULL. Beside the usual ones there are these:
 *   gathers  files of cluster/device/ that run on each input, like those of cluster/gather/
 *   tables   files of cluster/tables/ that run before job.sql
 *   empty    why it may have no rows. "all" then leaves it out.
 *   flags    its parameters that take no value
 */
const char *recipe_key(const struct recipe *recipe, const char *key);

/* Whether the key's value has this word. */
bool recipe_lists(const struct recipe *recipe, const char *key, const char *word);

const char *recipe_title(const struct recipe *recipe);
