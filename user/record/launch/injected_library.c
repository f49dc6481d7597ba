#include "record/launch/injected_library.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <sys/fsuid.h>
#include <unistd.h>

/* Directories, groups and ACLs all count, so ask the kernel as that user. */
static bool is_readable_by(const char *path, const struct account *account)
{
	int count = getgroups(0, NULL);
	g_autofree gid_t *own_groups = g_new(gid_t, count + 1);
	bool is_readable;

	count = getgroups(count, own_groups);
	/* Without the right to change users, the app will not start either, and that says why. */
	if (!account || count < 0 || setgroups((size_t)account->group_count, account->groups))
		return access(path, R_OK) == 0;
	setfsgid(account->gid);
	setfsuid(account->uid);
	is_readable = faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
	setfsuid(geteuid());
	setfsgid(getegid());
	return setgroups((size_t)count, own_groups) == 0 && is_readable;
}

int injected_library_find(const char *file_name, const struct account *app_account, char **path,
			  struct error *err)
{
	static const char *const places[] = { ".", "../lib/unspool" };
	g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *directory = g_path_get_dirname(program ? program : ".");

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autofree char *relative = g_build_filename(places[i], file_name, NULL);
		g_autofree char *candidate = g_canonicalize_filename(relative, directory);

		if (!g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
			continue;
		if (!is_readable_by(candidate, app_account))
			return fail(
				err, -EACCES,
				"the app's user cannot read '%s'; install unspool where it can, "
				"as `make install` does",
				candidate);
		*path = g_steal_pointer(&candidate);
		return 0;
	}
	return fail(err, -ENOENT,
		    "%s is neither in '%s' nor in ../lib/unspool from there; install unspool again",
		    file_name, directory);
}
