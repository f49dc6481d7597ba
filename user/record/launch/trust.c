#include "record/launch/trust.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"

static bool others_can_write(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !(S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)))
		return false;
	if (status.st_uid != 0)
		return true;
	/* In a sticky directory, others can touch only what is theirs. */
	if (S_ISDIR(status.st_mode) && (status.st_mode & S_ISVTX))
		return false;
	return (status.st_mode & S_IWOTH) || ((status.st_mode & S_IWGRP) && status.st_gid != 0);
}

/* The nearest of the path and the directories above it that others can write, or NULL. */
static char *writable_ancestor(char *path)
{
	while (path && !others_can_write(path)) {
		char *parent = strcmp(path, "/") == 0 ? NULL : g_path_get_dirname(path);

		g_free(path);
		path = parent;
	}
	return path;
}

void warn_if_others_can_write(const char *use, const char *path)
{
	g_autofree char *weak = writable_ancestor(g_canonicalize_filename(path, NULL));

	if (!weak)
		weak = writable_ancestor(realpath(path, NULL));
	if (weak)
		log_warning("root %s '%s', and another user can write '%s'; use sudo from your own "
			    "account, or a place that only root can write",
			    use, path, weak);
}

void warn_about_paths_in(const char *variable)
{
	g_auto(GStrv) parts = g_strsplit(strchr(variable, '=') + 1, ":", -1);

	for (char **part = parts; *part; part++) {
		if (**part == '/')
			warn_if_others_can_write("gives the app the path", *part);
	}
}
