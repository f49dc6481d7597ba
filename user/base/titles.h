/* Short names that tell processes of one program apart, such as "cc1 parse.c" and "cc1 lex.c". */
#pragma once

struct titles;

struct titles *titles_new(void);
void titles_free(struct titles *titles);

/* Add every process before asking for any title. */
void titles_add(struct titles *titles, const char *name, const char *cmdline);

/*
 * For g_free. It is the command line without its program's directory. A long one also loses the
 * arguments that most processes of that name have.
 */
char *titles_get(const struct titles *titles, const char *name, const char *cmdline);
