#include "record/launch/injected_library.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/own_program.h"
#include "record/stacks/symbols/elf_file.h"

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
	g_autofree char *directory = own_program_neighbour(".");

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

/* For g_free; NULL for a program that is linked statically. */
static char *loader_of(const char *program)
{
	struct elf_file *file = elf_file_open(program);
	const GElf_Phdr *segment = file ? elf_file_segment(file, PT_INTERP) : NULL;
	size_t available = 0;
	const uint8_t *text = segment ? elf_file_at(file, segment->p_vaddr, &available) : NULL;
	char *loader = text ? g_strndup((const char *)text, MIN(available, PATH_MAX)) : NULL;

	elf_file_close(file);
	return loader;
}

/* The loader would run as this user. So it must be what this user runs anyway, or root's. */
static bool may_run(const struct collect_config *config, const char *loader)
{
	struct stat status;

	return stat(loader, &status) == 0 &&
	       (!config->user || (status.st_uid == 0 && g_str_has_prefix(loader, "/lib")));
}

void injected_library_try(struct recording *recording, const char *file_name)
{
	const GPtrArray *files = recording->config->startup_files;
	/* A 32-bit program is not among those. */
	g_autofree char *program = files->len ? g_strdup(files->pdata[0])
					      : g_find_program_in_path(recording->config->app[0]);
	g_autofree char *loader = program ? loader_of(program) : NULL;
	g_autofree char *library = NULL;
	g_autofree char *reason = NULL;

	if (!loader || !may_run(recording->config, loader) ||
	    injected_library_find(file_name, NULL, &library, &(struct error){ 0 }))
		return;
	/* Both glibc's loader and musl's then load the file, and run none of it. */
	if (!g_spawn_sync(NULL, (char *[]){ loader, "--list", library, NULL }, (char *[]){ NULL },
			  G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, &reason, NULL, NULL) ||
	    !*reason)
		return;
	reason[strcspn(reason, "\n")] = '\0';
	log_warning(
		"the app cannot load %s, as its loader says \"%s\"; build unspool for the app's "
		"C library",
		file_name, reason);
	recording_count_loss(recording, "injected_libraries", 1,
			     "the app's loader refuses a library of unspool's, so its marks, MPI "
			     "calls or OMPT regions are missing; the start of the run said why");
}
