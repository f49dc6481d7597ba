/* unspool grant */
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <grp.h>
#include <stdio.h>
#include <string.h>
#include <sys/capability.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/own_program.h"
#include "cli/command.h"
#include "record/keeper/features.h"
#include "record/keeper/grant.h"
#include "record/keeper/kernel_types.h"

/* CAP_SYS_ADMIN is for uprobes, kprobes, and perf events at Debian's perf_event_paranoid=3. */
#define GRANTED_CAPABILITIES "cap_bpf,cap_perfmon,cap_sys_admin=ep"
/* For a kernel on which BPF's maps are locked memory. */
#define WITH_LIMIT_CAPABILITY "cap_sys_resource," GRANTED_CAPABILITIES

struct grant_config {
	bool revoke;
};

static const struct option_spec grant_options[] = {
	{ .name = "revoke",
	  .parse = parse_flag,
	  .field = offsetof(struct grant_config, revoke),
	  .help = "Take the grant back" },
	{ 0 },
};

static GMappedFile *map_keeper(void)
{
	static const char *const places[] = { "unspool-keeper", "../lib/unspool/unspool-keeper" };
	GMappedFile *file = NULL;

	for (size_t i = 0; i < G_N_ELEMENTS(places) && !file; i++) {
		g_autofree char *path = own_program_neighbour(places[i]);

		file = g_mapped_file_new(path, FALSE, NULL);
	}
	return file;
}

/* The capabilities come last, since a write or a change of owner would clear them. */
static bool fill(int fd, GMappedFile *keeper, gid_t group)
{
	size_t size = g_mapped_file_get_length(keeper);
	cap_t capabilities =
		cap_from_text(kernel_locks_maps() ? WITH_LIMIT_CAPABILITY : GRANTED_CAPABILITIES);
	bool is_done = write(fd, g_mapped_file_get_contents(keeper), size) == (ssize_t)size &&
		       fchown(fd, 0, group) == 0 && fchmod(fd, 0750) == 0 &&
		       cap_set_fd(fd, capabilities) == 0;

	cap_free(capabilities);
	return is_done;
}

static int install(const char *group_name, struct error *err)
{
	const struct group *group = getgrnam(group_name);
	g_autoptr(GMappedFile) keeper = map_keeper();
	char partial[] = GRANTED_KEEPER ".XXXXXX";
	int rc = 0;
	int fd;

	if (!group)
		return fail(err, -ENOENT, "there is no group '%s'; make it with groupadd",
			    group_name);
	if (!kernel_has_own_types() && kernel_has_bpf_basics())
		return fail(
			err, -ENOENT,
			"a grant needs a kernel with BTF of its own; have users run `sudo unspool "
			"collect --btf FILE`");
	if (check_kernel_runs_bpf(err))
		return -ENOSYS;
	if (!keeper)
		return fail(err, -ENOENT,
			    "unspool-keeper is not beside this program; reinstall unspool");
	umask(022);
	g_mkdir_with_parents(GRANTED_KEEPER_DIR, 0755);
	fd = mkostemp(partial, O_CLOEXEC);
	if (fd < 0 || !fill(fd, keeper, group->gr_gid) || rename(partial, GRANTED_KEEPER))
		rc = fail(err, -errno,
			  "cannot make " GRANTED_KEEPER
			  ": %s; it takes root, and a file system that "
			  "keeps capabilities",
			  strerror(errno));
	if (fd >= 0) {
		close(fd);
		unlink(partial);
	}
	if (!rc)
		printf("Members of %s can now trace their own processes in full.\n",
		       group->gr_name);
	return rc;
}

static int take_back(struct error *err)
{
	if (unlink(GRANTED_KEEPER) && errno != ENOENT)
		return fail(err, -errno, "cannot remove " GRANTED_KEEPER ": %s; use sudo",
			    strerror(errno));
	puts("No group has a grant now.");
	return 0;
}

static int run(const struct command *self, char **args)
{
	struct grant_config config = { 0 };
	struct error err;
	int status;

	if (!command_parse(self, args, &config, &status))
		return status;
	if (g_strv_length(args) != (config.revoke ? 0 : 1))
		return command_misused(self, "give one group, or --revoke");
	if (config.revoke ? take_back(&err) : install(args[0], &err))
		return command_failed(self, &err);
	return EXIT_DONE;
}

const struct command grant_command = {
	.name = "grant",
	.summary = "Let one group trace its own processes without root",
	.usage = "GROUP\n--revoke",
	.examples = "sudo unspool grant profilers",
	.groups = (const struct option_group[]){ { "Options", grant_options, 0 }, { 0 } },
	.run = run,
};