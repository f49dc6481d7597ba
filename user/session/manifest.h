/* session.json: a copy of the session's keys, for people and scripts. raw/ has them too. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

#define MANIFEST_NAME "session.json"

/* `keys` maps names to values. */
int manifest_write(int dir_fd, GTree *keys, bool clean, struct error *err);

/* Whether it says that the recording ended cleanly. */
bool manifest_is_clean(const char *session_dir);

/* 0 if the file or the key is missing, or is not a whole number. */
int64_t manifest_number(const char *session_dir, const char *key);
