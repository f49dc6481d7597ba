/* The collector's side of record/inject/segment.h. */
#pragma once

#include <stddef.h>

#include "record/keeper/privileges.h"

/*
 * Makes a segment for the app's user, or with NULL for the caller, and fills in its token. Returns
 * NULL with errno set, or what shmdt takes. `setting` is "VARIABLE=ID:TOKEN", for g_free.
 */
void *segment_create(size_t bytes, const struct account *app_account, const char *variable,
		     char **setting);
