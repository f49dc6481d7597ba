/* A session's msprof_<timestamp>.db, which saves loading raw/ again while it is current. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/output_file.h"
#include "model/internal.h"
#include "session/directory.h"
#include "session/reader.h"

/* Names the recording and the build of unspool, since another may derive other figures. */
static int describe_origin(const char *dir, char **origin, struct error *err)
{
	struct stat program = { 0 };
	uint64_t fingerprint;
	int rc = session_fingerprint(dir, &fingerprint, err);

	if (rc < 0)
		return rc;
	stat("/proc/self/exe", &program);
	*origin = g_strdup_printf("%" PRIx64 " " UNSPOOL_VERSION " %" PRIx32 " %jx", fingerprint,
				  model_schema_checksum(), (uintmax_t)program.st_size);
	return 0;
}

static sqlite3 *open_if_current(const char *path, const char *origin)
{
	g_autoptr(sqlite3) db = NULL;
	g_autofree char *built_from = NULL;
	struct error ignored;
	struct stat status;

	if (lstat(path, &status) < 0 || !S_ISREG(status.st_mode) || access(path, R_OK) < 0)
		return NULL;
	if (!database_is_intact(path)) {
		log_warning("%s has changed since unspool wrote it; reading raw/ instead", path);
		return NULL;
	}
	if (model_connect(path, SQLITE_OPEN_READONLY, &db, &ignored) < 0)
		return NULL;
	built_from = model_text(db, "built_from");
	return g_strcmp0(built_from, origin) == 0 ? g_steal_pointer(&db) : NULL;
}

static sqlite3 *find_current(const char *dir, const char *origin, char **path)
{
	g_autoptr(GDir) listing = g_dir_open(dir, 0, NULL);
	const char *name;

	while (listing && (name = g_dir_read_name(listing))) {
		g_autofree char *candidate = g_build_filename(dir, name, NULL);
		sqlite3 *db;

		if (!g_regex_match_simple("^msprof_[0-9]+\\.db$", name, G_REGEX_RAW, 0))
			continue;
		db = open_if_current(candidate, origin);
		if (db) {
			*path = g_steal_pointer(&candidate);
			return db;
		}
	}
	return NULL;
}

static int64_t bytes_under(const char *dir)
{
	char *roots[] = { (char *)dir, NULL };
	FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	const FTSENT *entry;
	int64_t bytes = 0;

	if (!walk)
		return 0;
	while ((entry = fts_read(walk)))
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
			bytes += MAX(entry->fts_statp->st_size, entry->fts_statp->st_blocks * 512);
	fts_close(walk);
	return bytes;
}

static int check_room(sqlite3 *db, const char *dir, int dir_fd, struct error *err)
{
	int64_t size = sql_int(db, "PRAGMA page_count", 0) * sql_int(db, "PRAGMA page_size", 0);
	int64_t limit = model_int(db, "storage_limit_bytes", 0);

	if (limit && bytes_under(dir) + size > limit)
		return fail(err, -EFBIG,
			    "the database would take the session past its storage limit");
	if (size > disk_free_bytes(dir_fd) - (limit ? DISK_FLOOR_BYTES : 0))
		return fail(err, -ENOSPC, "the disk of %s has no room for the database", dir);
	return 0;
}

static int keep_in_session(sqlite3 *db, const char *dir, char **path, struct error *err)
{
	g_autofree char *name =
		g_strdup_printf("msprof_%" PRIu64 ".db", (uint64_t)model_int(db, "timestamp", 0));
	struct output_target target = { .path = name };
	int rc;

	if (model_int(db, "live", 0))
		return fail(err, -EBUSY, "%s is still being recorded; try again when it has ended",
			    dir);
	target.dir_fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target.dir_fd < 0)
		return fail(err, -errno, "cannot open %s: %s", dir, g_strerror(errno));
	rc = check_room(db, dir, target.dir_fd, err);
	if (rc == 0)
		rc = output_write(&target, database_writer, db, err);
	close(target.dir_fd);
	if (rc == 0)
		*path = g_build_filename(dir, name, NULL);
	return rc;
}

/* Sets `path` if the model is the one in the session's directory. */
static int open_or_load(const char *dir, sqlite3 **db, char **path, struct error *err)
{
	g_autofree char *origin = NULL;
	int rc = describe_origin(dir, &origin, err);

	if (rc < 0)
		return rc;
	*db = find_current(dir, origin, path);
	if (*db)
		return 0;
	rc = model_load_session(dir, NULL, db, err);
	if (rc < 0)
		return rc;
	return sql_run_format(*db, err, "REPLACE INTO session VALUES ('built_from', %Q)", origin);
}

/* A private file of ours in somebody else's session would be of no use to them. */
static bool is_ours(const char *dir)
{
	struct stat status;

	return stat(dir, &status) == 0 && status.st_uid == geteuid() && (status.st_mode & S_IWUSR);
}

int model_open_session(const char *session_dir, sqlite3 **db, struct error *err)
{
	g_autofree char *path = NULL;
	struct error ignored;
	int rc = open_or_load(session_dir, db, &path, err);

	if (rc == 0 && !path && is_ours(session_dir))
		keep_in_session(*db, session_dir, &path, &ignored);
	return rc;
}

int model_build(const char *session_dir, char **path, struct error *err)
{
	g_autoptr(sqlite3) db = NULL;
	g_autofree char *kept = NULL;
	int rc = open_or_load(session_dir, &db, &kept, err);

	if (rc == 0 && !kept)
		rc = keep_in_session(db, session_dir, &kept, err);
	if (path)
		*path = g_steal_pointer(&kept);
	return rc;
}
