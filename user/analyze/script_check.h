/* Finds the lines of a user's header that script_parse() would take for comments, or misread. */
#pragma once

#include "analyze/script.h"

/* `keys` are those that this kind of script may have, up to a NULL. */
int script_check_header(const struct script *script, const char *const *keys, struct error *err);
