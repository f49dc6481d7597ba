/* Finds a library of user/record/inject, for an app to load. */
#pragma once

#include "record/keeper/privileges.h"

/*
 * Looks beside the program, then in ../lib/unspool, and checks that the app's user, or with NULL
 * the caller, can read it. `path` is absolute, and for g_free.
 */
int injected_library_find(const char *file_name, const struct account *app_account, char **path,
			  struct error *err);
