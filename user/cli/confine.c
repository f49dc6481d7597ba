#include "cli/confine.h"

#include <fcntl.h>
#include <glib.h>
#include <pwd.h>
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

/* Looks for an argument that names something private. Returns NULL if there is none. */
static const char *find_private_input(char *const *args, struct stat *status)
{
	for (; *args; args++) {
		const char *value =
			**args == '-' && strchr(*args, '=') ? strchr(*args, '=') + 1 : *args;

		if (stat(value, status) == 0 &&
		    (status->st_uid == 0 ? !(status->st_mode & S_IROTH)
					 : !is_readable_unprivileged(value)))
			return value;
	}
	return NULL;
}

/* Root does not expect to be refused. `path` is NULL unless it acts as that file's owner. */
static void explain_denials(uid_t uid, const char *path)
{
	const struct passwd *entry = getpwuid(uid);
	g_autofree char *user = entry ? g_strdup(entry->pw_name) : g_strdup_printf("user %u", uid);
	g_autofree char *text = NULL;

	if (!uid)
		text = g_strdup(
			"root analyses without its privileges; name the session itself, and root acts as its owner");
	else if (path)
		text = g_strdup_printf(
			"root acts as %s, the owner of %s; keep to paths that this user may use, or chown the session",
			user, path);
	else
		text = g_strdup_printf(
			"root acts as %s, who called sudo; keep to paths that this user may use",
			user);
	error_explain_denials(g_intern_string(text));
}

static int leave_root(char *const *args, struct error *err)
{
	struct account account = { 0 };
	struct stat input;
	const char *path = find_private_input(args, &input);
	int rc = 0;

	if (path) {
		explain_denials(input.st_uid, path);
		account = (struct account){ .uid = input.st_uid, .gid = input.st_gid };
		return account_become(&account, err);
	}
	if (account_of_sudo_caller(&account))
		rc = account_become(&account, err);
	explain_denials(account.uid, NULL);
	g_free(account.groups);
	return rc;
}

int confine_analysis(char *const *args, struct error *err)
{
	int rc = geteuid() == 0 && has_capability(CAP_SETUID) ? leave_root(args, err) : 0;

	return rc ? rc : drop_privileges(err);
}
