/* The collector's side of record/inject/extents.h. */
#pragma once

#include "record/inject/extents.h"
#include "record/keeper/privileges.h"

/*
 * Makes and attaches every extent, for the app's user or with NULL for the caller. Returns 0 or a
 * negative errno. `setting` is "VARIABLE=ID:TOKEN", for g_free.
 */
int extents_create(struct extents *extents, size_t bytes, const struct account *app_account,
		   const char *variable, char **setting);
void extents_clear(struct extents *extents);
