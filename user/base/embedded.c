#include "base/embedded.h"

#include <glib.h>
#include <string.h>

extern const struct embedded_file embedded_files[];

const struct embedded_file *embedded_find(const char *path)
{
	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		if (strcmp(file->path, path) == 0)
			return file;
	}
	return NULL;
}

const struct embedded_file *embedded_next(const char *prefix, const struct embedded_file *after)
{
	for (const struct embedded_file *file = after ? after + 1 : embedded_files; file->path;
	     file++) {
		if (g_str_has_prefix(file->path, prefix))
			return file;
	}
	return NULL;
}
