/* Finds a library of user/record/inject, for an app to load. */
#pragma once

#include "record/core/recording.h"
#include "record/keeper/privileges.h"

/*
 * Looks beside the program, then in ../lib/unspool, and checks that the app's user, or with NULL
 * the caller, can read it. `path` is absolute, and for g_free.
 */
int injected_library_find(const char *file_name, const struct account *app_account, char **path,
			  struct error *err);

/*
 * Has the app's own dynamic loader try the library, and warns with its reason if it refuses: mstx,
 * NVTX and OpenMP runtimes would all go on without a word.
 */
void injected_library_try(struct recording *recording, const char *file_name);
