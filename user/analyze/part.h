/*
 * Parts are TEMP tables, views and SQL functions that analyses share, made when first needed. A
 * part is the file analyze/parts/NAME.sql, which may have a line "-- needs: OTHER...", followed by
 * the function of that name in part.c, if there is one.
 */
#pragma once

#include "model/model.h"

/* `names` are between blanks, or NULL. The SQL functions of output/format.h always come too. */
int parts_require(struct model *model, const char *names, struct error *err);

/* Runs `sql`, unless that was done for `owner` on this connection. */
int part_run_once(struct model *model, const void *owner, const char *sql, struct error *err);
