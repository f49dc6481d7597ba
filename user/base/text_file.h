/* Small files that a user wrote, such as rules. */
#pragma once

#include "base/error.h"

/* The file's UTF-8 text for g_free, with no byte order mark and every line ended by \n. */
int text_file_read(const char *path, char **text, struct error *err);

/* Fails for a line with a word processor's blanks or quotes, which look like plain ones. */
int text_check_typed(const char *line, struct error *err);

/* The sorted paths of the files that end in `suffix`, in any case. Fails if there are none. */
int text_files_in(const char *directory, const char *suffix, char ***paths, struct error *err);
