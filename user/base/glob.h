#pragma once

#include <stdbool.h>

/*
 * Matches as SQLite's GLOB does, which fnmatch does not: by UTF-8 character, and with no escapes.
 */
bool glob_matches(const char *glob, const char *text);
