/* Every file under user/ that is not C is built into the program, under its path from there. */
#pragma once

#include <stddef.h>

struct embedded_file {
	const char *path; /* such as "model/schema/10-threads.sql" */
	const char *text; /* NUL-terminated */
	size_t size;
};

/* NULL if there is no such file. */
const struct embedded_file *embedded_find(const char *path);

/* The files whose paths start with prefix, in order of path. Start with after = NULL. */
const struct embedded_file *embedded_next(const char *prefix, const struct embedded_file *after);
