#include "session/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "session/room.h"

#define FORBIDDEN_CHARACTERS "\n\f\r\b\t\v\x7f\"'\\%><|&$;`"
#define MAX_APP_NAME 64
#define MAX_NAME_TRIES 100000

int session_check_output_path(const char *path, struct error *err)
{
	const char *bad = strpbrk(path, FORBIDDEN_CHARACTERS);

	if (!*path)
		return fail(err, -EINVAL, "the output path is empty; name a directory");
	if (!bad)
		return 0;
	return fail(err, -EINVAL,
		    "the output path %s holds the forbidden character %c; choose one with no "
		    "control character and none of \" ' \\ %% > < | & $ ; `",
		    path, *bad);
}

static char *session_name(const struct session_setup *setup, const struct tm *now)
{
	static const char *const months[] = { "Jan", "Feb", "Mar", "Apr", "May", "Jun",
					      "Jul", "Aug", "Sep", "Oct", "Nov", "Dec" };
	g_autofree char *base = g_path_get_basename(setup->app_name ?: "app");
	g_autofree char *app = g_strndup(base, MAX_APP_NAME);

	g_strcanon(app, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '_');
	return g_strdup_printf("unspool-%s-%s_%s-%02d-%d_%02d-%02d-%02d", app,
			       setup->config_name ?: "Default", months[now->tm_mon], now->tm_mday,
			       now->tm_year + 1900, now->tm_hour, now->tm_min, now->tm_sec);
}

static int cannot_create(const char *parent, struct error *err)
{
	return fail(err, -errno, "cannot create a session in %s: %s; choose another place with -o",
		    parent, g_strerror(errno));
}

/* Whatever has a name already is left alone, be it a link, a file or a directory. */
static char *make_unique(int parent_fd, const char *wanted)
{
	for (int attempt = 1; attempt <= MAX_NAME_TRIES; attempt++) {
		g_autofree char *name =
			attempt == 1 ? g_strdup(wanted) : g_strdup_printf("%s_%d", wanted, attempt);

		if (mkdirat(parent_fd, name, 0700) == 0)
			return g_steal_pointer(&name);
		if (errno != EEXIST)
			break;
	}
	return NULL;
}

static int make_in(int parent_fd, const char *parent, const char *wanted, char **path,
		   struct error *err)
{
	g_autofree char *name = make_unique(parent_fd, wanted);
	int fd = name ? openat(parent_fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
		      : -1;

	if (fd < 0)
		return cannot_create(parent, err);
	*path = g_build_filename(parent, name, NULL);
	return fd;
}

int session_make_directory(const struct session_setup *setup, const struct tm *now, char **path,
			   struct error *err)
{
	const char *given = setup->parent_dir ?: ".";
	g_autofree char *wanted = session_name(setup, now);
	g_autofree char *parent = NULL;
	int64_t free_bytes;
	int parent_fd, rc;

	if (g_mkdir_with_parents(given, 0750) < 0)
		return cannot_create(given, err);
	parent = realpath(given, NULL);
	parent_fd = parent ? open(parent, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;
	if (parent_fd < 0)
		return cannot_create(given, err);
	free_bytes = disk_free_bytes(parent_fd);
	if (!setup->storage_limit_bytes && !setup->is_endless && free_bytes < DISK_FLOOR_BYTES)
		rc = fail(err, -ENOSPC,
			  "the disk of %s has %.1f MB free, and a recording needs 20 MB; free some "
			  "space, or choose another place with -o",
			  parent, (double)free_bytes / (1 << 20));
	else
		rc = make_in(parent_fd, parent, wanted, path, err);
	close(parent_fd);
	return rc;
}

bool session_follow_directory(int dir_fd, char **path)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", dir_fd);
	struct stat held, named;
	char *present;

	if (faccessat(dir_fd, "raw", F_OK, 0) && errno == ENOENT)
		return false;
	if (fstat(dir_fd, &held) || (stat(*path, &named) == 0 && named.st_dev == held.st_dev &&
				     named.st_ino == held.st_ino))
		return true;
	present = g_file_read_link(link, NULL);
	if (present) {
		g_free(*path);
		*path = present;
	}
	return true;
}
