#include "session/save.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "session/chunk.h"
#include "session/manifest.h"
#include "session/room.h"

#define STAGE "saving"
/* For the last segment, session.json and the directories. */
#define OWN_BYTES (256 << 10)

static char *path_of(int session_fd, const char *below)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", session_fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	return g_build_filename(path ?: link, below, NULL);
}

static int sync_path(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int rc = fd < 0 || (fsync(fd) < 0 && errno != EINVAL) ? -errno : 0;

	if (fd >= 0)
		close(fd);
	return rc;
}

static int remove_path(const char *path)
{
	return remove(path) < 0 ? -errno : 0;
}

/* Each directory comes after what is in it. Returns the first failure. */
static int for_each_path(const char *stage, int (*act)(const char *path))
{
	g_autofree char *raw = g_build_filename(stage, "raw", NULL);
	g_autofree char *manifest = g_build_filename(stage, MANIFEST_NAME, NULL);
	g_autoptr(GDir) segments = g_dir_open(raw, 0, NULL);
	const char *const rest[] = { raw, manifest, stage };
	const char *name;
	int rc = 0;

	while (segments && (name = g_dir_read_name(segments))) {
		g_autofree char *path = g_build_filename(raw, name, NULL);
		int result = act(path);

		rc = rc ?: result;
	}
	for (size_t i = 0; i < G_N_ELEMENTS(rest); i++) {
		int result = act(rest[i]);

		rc = rc ?: result;
	}
	return rc;
}

static int copy_file(int dir_fd, const char *from, const char *to)
{
	int in = openat(dir_fd, from, O_RDONLY | O_CLOEXEC);
	int out = in < 0 ? -1 : openat(dir_fd, to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t count = out < 0 ? -1 : 1;
	int rc;

	while (count > 0)
		count = sendfile(out, in, NULL, 1 << 30);
	rc = count < 0 ? -errno : 0;
	if (in >= 0)
		close(in);
	if (out >= 0)
		close(out);
	return rc;
}

/* Newest first: if the oldest are aged out meanwhile, what was taken has no gap. */
static int link_segments(int session_fd, uint32_t first, uint32_t last)
{
	for (uint32_t number = last; number >= first; number--) {
		g_autofree char *from = g_strdup_printf("raw/" SEGMENT_NAME_FORMAT, number);
		g_autofree char *to = g_strconcat(STAGE "/", from, NULL);
		int rc = linkat(session_fd, from, session_fd, to, 0) < 0
				 ? copy_file(session_fd, from, to)
				 : 0;

		if (rc < 0)
			return rc == -ENOENT && number < last ? 0 : rc;
	}
	return 0;
}

/* What earlier recorders left counts too, or a service that restarts would have no limit. */
static int64_t bytes_of_saves(const char *parent, const char *session)
{
	g_autoptr(GDir) listing = g_dir_open(parent, 0, NULL);
	const char *name;
	int64_t bytes = 0;

	while (listing && (name = g_dir_read_name(listing))) {
		g_autofree char *path = g_build_filename(parent, name, NULL);

		if (g_str_has_prefix(name, "unspool-") && !g_str_equal(path, session) &&
		    manifest_number(path, "keep_ns"))
			bytes += bytes_under(path);
	}
	return bytes;
}

static int cannot_save(const char *parent, int rc, struct error *err)
{
	if (rc == -ENOSPC || rc == -EDQUOT)
		return fail(err, -ENOSPC, "the disk of %s is full; free some space", parent);
	return fail(err, rc, "cannot write to %s: %s", parent, g_strerror(-rc));
}

static int stage_segments(int session_fd, uint32_t first, uint32_t last, int64_t limit_bytes,
			  struct error *err)
{
	g_autofree char *session = path_of(session_fd, NULL);
	g_autofree char *stage = path_of(session_fd, STAGE);
	g_autofree char *parent = g_path_get_dirname(session);
	int rc;

	if (disk_free_bytes(session_fd) < DISK_FLOOR_BYTES + OWN_BYTES)
		return cannot_save(parent, -ENOSPC, err);
	if (mkdirat(session_fd, STAGE, 0700) < 0 || mkdirat(session_fd, STAGE "/raw", 0700) < 0)
		return cannot_save(parent, -errno, err);
	rc = link_segments(session_fd, first, last);
	if (rc < 0)
		return cannot_save(parent, rc, err);
	if (limit_bytes && bytes_of_saves(parent, session) + bytes_under(stage) + OWN_BYTES >
				   saves_share_of(limit_bytes))
		return fail(err, -EFBIG,
			    "the saves in %s fill their half of --storage-limit; move some away, "
			    "or raise it",
			    parent);
	return 0;
}

int save_begin(int session_fd, uint32_t first, struct session_position end, int64_t limit_bytes,
	       struct session_writer **writer, struct error *err)
{
	g_autofree char *stage = path_of(session_fd, STAGE);
	int rc = stage_segments(session_fd, first, end.segment - 1, limit_bytes, err);

	if (rc == 0) {
		int fd = openat(session_fd, STAGE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		rc = fd < 0 ? cannot_save(stage, -errno, err)
			    : session_continue(stage, fd, end, writer, err);
	}
	if (rc < 0)
		for_each_path(stage, remove_path);
	return rc;
}

/* The recording is called unspool-APP-CONFIG_DATE_TIME, and its saves differ in the last two. */
static int claim_name(const char *session, int64_t time_ns, char **path, struct error *err)
{
	g_autofree char *parent = g_path_get_dirname(session);
	g_auto(GStrv) parts = g_regex_split_simple("^unspool-(.*)-(Default|Threading)_.*",
						   basename(session), G_REGEX_RAW, 0);
	const bool is_usual = g_strv_length(parts) > 2;
	g_autofree char *app = g_strconcat(is_usual ? parts[1] : "app", "-saved", NULL);
	const struct session_setup setup = { .parent_dir = parent,
					     .app_name = app,
					     .config_name = is_usual ? parts[2] : NULL,
					     .is_endless = true };
	const time_t seconds = time_ns / NS_PER_S;
	struct tm when;
	int fd = session_make_directory(&setup, localtime_r(&seconds, &when), path, err);

	if (fd >= 0)
		close(fd);
	return MIN(fd, 0);
}

static int publish(const char *session, const char *stage, int64_t time_ns, char **path,
		   struct error *err)
{
	g_autofree char *parent = g_path_get_dirname(session);
	int rc = for_each_path(stage, sync_path);

	if (rc < 0)
		return cannot_save(parent, rc, err);
	rc = claim_name(session, time_ns, path, err);
	if (rc < 0)
		return rc;
	/* This replaces the empty directory that holds the name. */
	if (rename(stage, *path) < 0) {
		rc = cannot_save(parent, -errno, err);
		rmdir(*path);
		return rc;
	}
	sync_path(parent);
	return 0;
}

int save_finish(int session_fd, struct session_writer *writer, int64_t time_ns, char **path,
		struct error *err)
{
	g_autofree char *session = path_of(session_fd, NULL);
	g_autofree char *stage = path_of(session_fd, STAGE);
	int rc = session_close(writer, err);

	if (rc == 0)
		rc = publish(session, stage, time_ns, path, err);
	if (rc < 0)
		for_each_path(stage, remove_path);
	return rc;
}
