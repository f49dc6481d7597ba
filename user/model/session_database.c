/* A session's msprof_<timestamp>.db, which saves loading raw/ again while it is current. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/output_file.h"
#include "base/own_program.h"
#include "model/derive/derive.h"
#include "model/internal.h"
#include "model/part.h"
#include "model/runtimes/runtimes.h"
#include "session/reader.h"
#include "session/room.h"

/* Names the recording, the build of unspool and the runtimes, since all three shape the model. */
static int describe_origin(const char *dir, char **origin, struct error *err)
{
	g_autofree char *own_file = own_program_file();
	struct stat program = { 0 };
	uint64_t fingerprint;
	int rc = session_fingerprint(dir, &fingerprint, err);

	if (rc < 0)
		return rc;
	stat(own_file, &program);
	*origin = g_strdup_printf("%" PRIx64 " " UNSPOOL_VERSION " %" PRIx32 " %" PRIx32 " %jx",
				  fingerprint, model_schema_checksum(), runtimes_checksum(),
				  (uintmax_t)program.st_size);
	return 0;
}

static struct model *open_if_current(const char *path, const char *origin)
{
	g_autoptr(Model) model = NULL;
	g_autofree char *built_from = NULL;
	struct error ignored;
	struct stat status;

	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || access(path, R_OK) < 0)
		return NULL;
	if (!database_is_intact(path)) {
		log_warning("%s has changed since unspool wrote it; reading raw/ instead", path);
		return NULL;
	}
	if (model_connect(path, SQLITE_OPEN_READONLY, &model, &ignored) < 0)
		return NULL;
	built_from = model_text(model->db, "built_from");
	return g_strcmp0(built_from, origin) == 0 ? g_steal_pointer(&model) : NULL;
}

static struct model *find_current(const char *dir, const char *origin)
{
	g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
	const char *name;

	while (listing && (name = g_dir_read_name(listing))) {
		g_autofree char *candidate = g_build_filename(dir, name, NULL);
		struct model *model;

		if (!g_regex_match_simple("^msprof_[0-9]+\\.db$", name, G_REGEX_RAW, 0))
			continue;
		model = open_if_current(candidate, origin);
		if (model)
			return model;
	}
	return NULL;
}

/* A private file of ours in somebody else's session would be of no use to them. */
static bool is_ours(const char *dir)
{
	struct stat status;

	return stat(dir, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & S_IWUSR);
}

static int check_may_keep(const struct model *model, const char *dir, struct error *err)
{
	if (model_int(model->db, "live", 0))
		return fail(err, -EBUSY, "%s is still being recorded; try again when it has ended",
			    dir);
	if (runtimes_are_extended())
		return fail(err, -EINVAL, "--runtimes leaves the database of %s alone; add -o PATH",
			    dir);
	if (!is_ours(dir))
		return fail(err, -EACCES,
			    "%s is read-only or another user's; use `unspool export -o PATH`", dir);
	return 0;
}

static int keep_in_session(struct model *model, const char *dir, struct error *err)
{
	g_autofree char *name = g_strdup_printf("msprof_%" PRIu64 ".db",
						(uint64_t)model_int(model->db, "timestamp", 0));
	const struct room room = session_room(dir, model_int(model->db, "storage_limit_bytes", 0));
	struct output_target target = { .path = name };
	int rc;

	if (sql_int(model->db, "PRAGMA page_count", 0) * sql_int(model->db, "PRAGMA page_size", 0) >
	    room.bytes)
		return fail(err, room.refusal, "%s has no room for the database", dir);
	target.dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target.dir_fd < 0)
		return fail(err, -errno, "cannot open %s: %s", dir, g_strerror(errno));
	rc = output_write(&target, database_writer, model, err);
	close(target.dir_fd);
	return rc;
}

int model_open_session(const char *session_dir, const struct model_request *request,
		       struct model **model, struct error *err)
{
	g_autofree char *origin = NULL;
	int rc = describe_origin(session_dir, &origin, err);

	if (rc < 0)
		return rc;
	*model = find_current(session_dir, origin);
	if (*model)
		return 0;
	rc = model_load_session(session_dir, request, model, err);
	if (rc < 0 || model_is_part((*model)->db))
		return rc;
	(*model)->is_to_be_kept = true;
	return sql_run_format((*model)->db, err, "REPLACE INTO session VALUES ('built_from', %Q)",
			      origin);
}

int model_keep(struct model *model, struct error *err)
{
	if (model->is_to_be_kept)
		model->unsaved_rc =
			check_may_keep(model, model->input, &model->unsaved_err)
				?: model_complete(model, &model->unsaved_err)
				?: keep_in_session(model, model->input, &model->unsaved_err);
	model->is_to_be_kept = false;
	*err = model->unsaved_err;
	return model->unsaved_rc;
}
