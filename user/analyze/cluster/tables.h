/*
 * The files of cluster/tables/, each of which yields the table of its name. Most are
 * msprof-analyze's tables, with its columns and units, for the scripts that read those. One whose
 * header says "temporary" is only a step on the way.
 */
#pragma once

#include "analyze/cluster/recipes.h"
#include "model/model.h"

/* Makes those that the recipe lists, in order, unless an earlier recipe has. */
int tables_make(const struct recipe *recipe, struct model *job, struct error *err);

/* Drops msprof-analyze's from the result of a job that did not run on Ascend devices. */
int tables_finish(sqlite3 *job, struct error *err);
