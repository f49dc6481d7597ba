/* Small files that a user wrote, such as rules. */
#pragma once

#include "base/error.h"

/* The file's UTF-8 text for g_free, with no byte order mark and every line ended by \n. */
int text_file_read(const char *path, char **text, struct error *err);

/* Fails for a line with the blanks or quotes of a word processor, which look like the plain ones.
 */
int text_check_typed(const char *line, struct error *err);

/* The paths of the directory's files that end in `suffix` in any case, sorted. It fails for none.
 */
int text_files_in(const char *directory, const char *suffix, char ***paths, struct error *err);
