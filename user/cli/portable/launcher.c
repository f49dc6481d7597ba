/*
 * bin/unspool of a portable archive. A program names its dynamic loader by an absolute path, so
 * this one, which is linked statically, starts the real program with the archive's own loader and
 * libraries. It changes nothing that an app would inherit.
 */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/own_program.h"

#define CANNOT_START 126

static char *below(const char *directory, const char *name)
{
	char *path;

	if (asprintf(&path, "%s/%s", directory, name) < 0)
		exit(CANNOT_START);
	return path;
}

int main(int argc, char **argv)
{
	static char self[PATH_MAX];
	const char *directory =
		readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ? dirname(self) : NULL;
	char **words = calloc((size_t)argc + 6, sizeof(*words));

	if (!directory || !words || argc < 1) {
		(void)fputs("unspool: cannot find its own files; mount /proc\n", stderr);
		exit(CANNOT_START);
	}
	if (strpbrk(directory, ":;$")) {
		(void)fputs(
			"unspool: the loader cannot search a folder with ':', ';' or '$' in its "
			"path; unpack the archive elsewhere\n",
			stderr);
		exit(CANNOT_START);
	}
	words[0] = below(directory, PORTABLE_LOADER);
	words[1] = "--library-path";
	words[2] = below(directory, PORTABLE_LIBRARIES);
	words[3] = "--argv0";
	words[4] = argv[0];
	words[5] = below(directory, PORTABLE_PROGRAM);
	memcpy(words + 6, argv + 1, ((size_t)argc - 1) * sizeof(*words));
	execv(words[0], words);
	(void)fprintf(stderr, "unspool: cannot run its loader: %s; unpack the whole archive\n",
		      strerror(errno));
	exit(CANNOT_START);
}
