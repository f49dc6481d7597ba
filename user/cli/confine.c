#include "cli/confine.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/keeper/privileges.h"

static bool is_readable_unprivileged(const char *path)
{
	int rc;

	suspend_capabilities(true);
	rc = faccessat(AT_FDCWD, path, R_OK, AT_EACCESS);
	suspend_capabilities(false);
	return rc == 0;
}

/* Looks for an argument that names something private. Returns false if there is none. */
static bool find_private_input(char *const *args, struct stat *status)
{
	for (; *args; args++) {
		const char *value =
			**args == '-' && strchr(*args, '=') ? strchr(*args, '=') + 1 : *args;

		if (stat(value, status) == 0 &&
		    (status->st_uid == 0 ? !(status->st_mode & S_IROTH)
					 : !is_readable_unprivileged(value)))
			return true;
	}
	return false;
}

static int leave_root(char *const *args, struct error *err)
{
	struct account account = { 0 };
	struct stat input;
	int rc = 0;

	if (find_private_input(args, &input)) {
		account = (struct account){ .uid = input.st_uid, .gid = input.st_gid };
		return account_become(&account, err);
	}
	if (account_of_sudo_caller(&account))
		rc = account_become(&account, err);
	g_free(account.groups);
	return rc;
}

int confine_analysis(char *const *args, struct error *err)
{
	int rc = geteuid() == 0 && has_capability(CAP_SETUID) ? leave_root(args, err) : 0;

	return rc ? rc : drop_privileges(err);
}
