/* Decides what an INPUT is. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/packing.h"
#include "model/derive/derive.h"
#include "model/import/importer.h"
#include "model/internal.h"
#include "model/part.h"
#include "session/reader.h"

#define HEAD_SIZE 4096
#define INPUT_KINDS "give a session's directory, its database, or a Chrome trace file"

static const struct importer *const importers[] = { &msprof_importer, &trace_importer };

bool model_is_session(const char *path)
{
	g_autofree char *raw = g_build_filename(path, "raw", NULL);
	g_autofree char *manifest = g_build_filename(path, "session.json", NULL);
	g_autofree char *name = g_path_get_basename(path);

	return g_file_test(raw, G_FILE_TEST_IS_DIR) &&
	       (g_file_test(manifest, G_FILE_TEST_EXISTS) || g_str_has_prefix(name, "unspool-") ||
		session_has_segments(path));
}

static char *path_of(const char *input)
{
	return g_strdup(strcmp(input, "-") == 0 ? "/dev/stdin" : input);
}

bool model_is_pipe(const char *input)
{
	g_autofree char *path = path_of(input);
	struct stat status;

	return stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

/* By the last change to raw/, which reports and exports leave alone. NULL if there is none. */
static char *newest_session(const char *parent, unsigned int *count)
{
	g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);
	struct timespec newest = { 0 };
	char *found = NULL;
	const char *name;

	*count = 0;
	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(parent, name, NULL);
		g_autofree char *raw = g_build_filename(path, "raw", NULL);
		struct stat status;

		if (!model_is_session(path) || stat(raw, &status) < 0)
			continue;
		++*count;
		if (found && (status.st_mtim.tv_sec != newest.tv_sec
				      ? status.st_mtim.tv_sec < newest.tv_sec
				      : status.st_mtim.tv_nsec < newest.tv_nsec))
			continue;
		newest = status.st_mtim;
		g_free(found);
		found = g_steal_pointer(&path);
	}
	return found;
}

/* For a directory in which none was found: fails if it has one that is private to another user. */
static int check_no_private_session(const char *parent, struct error *err)
{
	g_autoptr(GDir) dir = g_dir_open(parent, 0, NULL);
	const char *name;

	while (dir && (name = g_dir_read_name(dir))) {
		g_autofree char *path = g_build_filename(parent, name, NULL);

		if (g_str_has_prefix(name, "unspool-") && g_file_test(path, G_FILE_TEST_IS_DIR) &&
		    access(path, R_OK | X_OK) < 0)
			return fail(err, -errno,
				    "cannot read %s: %s; a session is private to its owner", path,
				    g_strerror(errno));
	}
	return 0;
}

static const struct importer *find_importer(const char *path, const char *head, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(importers); i++)
		if (importers[i]->recognizes(path, head, size))
			return importers[i];
	return NULL;
}

static int import(const struct importer *importer, const char *path, struct model **model,
		  struct error *err)
{
	int rc = model_create(model, err);

	if (rc >= 0)
		rc = sql_run_format((*model)->db, err,
				    "BEGIN; INSERT INTO session VALUES ('importer', %Q)",
				    importer->name);
	if (rc >= 0)
		rc = importer->load((*model)->db, path, err);
	if (rc >= 0)
		rc = model_derive(*model, err);
	return rc < 0 ? rc : sql_run((*model)->db, "COMMIT", err);
}

static int open_file(const char *path, struct model **model, struct error *err)
{
	const struct importer *importer;
	char head[HEAD_SIZE + 1] = "";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t size = fd < 0 ? -1 : pread(fd, head, HEAD_SIZE, 0);
	int cause = errno;

	if (fd >= 0)
		close(fd);
	if (size < 0)
		return fail(err, -cause, "cannot read %s: %s; " INPUT_KINDS, path,
			    g_strerror(cause));
	if (strcmp(head, "SQLite format 3") == 0) {
		int rc = model_open_database(path, model, err);

		if (rc != -ENOMSG)
			return rc;
	}
	importer = find_importer(path, head, size);
	if (importer)
		return import(importer, path, model, err);
	if (g_str_has_prefix(head, "\xff\xfe") || g_str_has_prefix(head, "\xfe\xff"))
		return fail(err, -EINVAL, "%s is UTF-16 text; save it as UTF-8", path);
	if (packing_of(head))
		return fail(err, -EINVAL, "%s is packed with %s; unpack it", path,
			    packing_of(head));
	return fail(err, -EINVAL, "%s is %s; " INPUT_KINDS, path,
		    size ? "not a recording" : "empty");
}

/* A directory that holds one session, as --output does, stands for that session. */
static int find_session_in(char **path, struct error *err)
{
	g_autofree char *inner = NULL;
	unsigned int count;

	if (model_is_session(*path))
		return 0;
	if (access(*path, R_OK | X_OK) < 0)
		return fail(err, -errno, "cannot read %s: %s; a session is private to its owner",
			    *path, g_strerror(errno));
	inner = newest_session(*path, &count);
	if (count > 1)
		return fail(err, -EINVAL, "%s holds %u sessions; give one, such as %s", *path,
			    count, inner);
	if (!inner)
		return check_no_private_session(*path, err)
			       ?: fail(err, -EINVAL, "%s is not a session; " INPUT_KINDS, *path);
	g_free(*path);
	*path = g_steal_pointer(&inner);
	return 0;
}

static int open_directory(char **path, const struct model_request *request, struct model **model,
			  struct error *err)
{
	const struct importer *importer =
		model_is_session(*path) ? NULL : find_importer(*path, "", 0);
	int rc;

	if (importer)
		return import(importer, *path, model, err);
	rc = find_session_in(path, err);
	return rc < 0 ? rc : model_open_session(*path, request, model, err);
}

static int open_revised(char **path, const struct model_request *request, struct model **model,
			struct error *err)
{
	g_autofree char *parent = g_path_get_dirname(*path);
	int rc;

	if (g_file_test(*path, G_FILE_TEST_IS_DIR)) {
		rc = find_session_in(path, err);
		return rc < 0 ? rc : model_load_session(*path, request, model, err);
	}
	if (!g_str_has_suffix(*path, ".db") || access(*path, F_OK) < 0 || !model_is_session(parent))
		return fail(err, -EINVAL,
			    "%s has no raw/ to find symbols for; give a session's directory",
			    *path);
	return model_load_session(parent, request, model, err);
}

/* Every command warns of these, in every format, as they affect all its figures. */
static void warn_of_gaps(sqlite3 *db, const char *path)
{
	g_autoptr(sqlite3_stmt) gaps = NULL;
	struct error ignored;

	if (sql_prepare(
		    db,
		    "SELECT detail FROM losses WHERE what IN "
		    "('cut_short', 'damaged_chunks', 'repaired_chunks', 'aged_out', 'ended_early')",
		    &gaps, &ignored) < 0)
		return;
	while (sql_step(gaps, &ignored) > 0)
		log_warning("%s: %s", path, sql_column_text(gaps, 0));
	if (model_int(db, "live", 0))
		log_note("%s is still being recorded; this is what it holds so far", path);
}

static void tell_of_part(sqlite3 *db)
{
	const int64_t start = model_int(db, "start_ns", 0);

	if (model_is_part(db))
		log_note(
			"only %.1f s to %.1f s was read, so idleness, stalls and the critical path are "
			"judged by that part; a report with no span builds the database of it all",
			(double)(model_int(db, "part_start_ns", 0) - start) / NS_PER_S,
			(double)(model_int(db, "part_end_ns", 0) - start) / NS_PER_S);
}

static char *default_input(void)
{
	unsigned int count;

	return model_is_session(".") ? g_strdup(".") : newest_session(".", &count);
}

static int open_input(const char *input, const struct model_request *request, struct model **model,
		      struct error *err)
{
	g_autofree char *path = input ? path_of(input) : default_input();
	int rc;

	*model = NULL;
	if (!path)
		return check_no_private_session(".", err)
			       ?: fail(err, -ENOENT,
				       "no session in the current directory; give one, or record one with "
				       "`unspool collect`");
	if (request->revise)
		rc = open_revised(&path, request, model, err);
	else if (model_is_pipe(path))
		rc = import(&trace_importer, path, model, err);
	else if (g_file_test(path, G_FILE_TEST_IS_DIR))
		rc = open_directory(&path, request, model, err);
	else
		rc = open_file(path, model, err);
	if (rc < 0) {
		g_clear_pointer(model, model_close);
		return rc;
	}
	(*model)->input = realpath(path, NULL) ?: strdup(path);
	warn_of_gaps((*model)->db, path);
	tell_of_part((*model)->db);
	return 0;
}

int model_open_for(const char *input, const struct model_request *request, struct model **model,
		   struct error *err)
{
	int rc = open_input(input, request, model, err);

	if (rc < 0 || request->is_brief)
		return rc;
	rc = model_complete(*model, err);
	if (rc < 0)
		g_clear_pointer(model, model_close);
	else
		model_keep(*model, &(struct error){ 0 });
	return rc;
}

int model_open(const char *input, struct model **model, struct error *err)
{
	return model_open_for(input, &(struct model_request){ 0 }, model, err);
}
