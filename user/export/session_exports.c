#include "export/session_exports.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/embedded.h"
#include "base/log.h"
#include "export/export.h"
#include "model/derive/derive.h"
#include "output/document.h"
#include "output/progress.h"
#include "session/room.h"

#define MSPROF_FOLDER "mindstudio_profiler_output"
#define MSPROF_QUERIES "export/formats/msprof/" /* NAME.sql for each CSV file */
#define MANY_EVENTS 200000
/* All the files together take less than this. */
#define ROOM_PER_EVENT 2048

struct exporting {
	struct export_request request;
	const char *session_dir; /* NULL if nothing may be left out */
	pid_t helper;		 /* a child that writes the timeline meanwhile, or 0 */
};

/* Lack of room is no failure. `format` is that of `unspool export` which makes the same file. */
static int leave_out(int rc, const char *session_dir, const char *name, const char *format)
{
	const char *limit = error_hit_file_size() ? "under `ulimit -f`" : "in the storage limit";
	const char *room = rc == -EFBIG ? limit : "on the disk";
	g_autofree char *session = NULL;

	if (!session_dir || (rc != -EFBIG && rc != -ENOSPC && rc != -EDQUOT))
		return rc;
	session = g_shell_quote(session_dir);
	log_warning("%s is left out, as it would not fit %s; to make it elsewhere, run: "
		    "unspool export %s --format %s -o DIR/",
		    name, room, session, format);
	return 0;
}

static int write_file(struct exporting *exporting, int dir_fd, const char *name, exporter *write,
		      const char *format, struct error *err)
{
	struct output_target target = { .dir_fd = dir_fd, .path = name };
	struct room room = { INT64_MAX, -EFBIG };
	int rc;

	if (exporting->session_dir)
		room = session_room(exporting->session_dir, model_int(exporting->request.model->db,
								      "storage_limit_bytes", 0));
	target.limit_bytes = room.bytes;
	progress_show("Writing %s", name);
	rc = room.bytes > 0 ? export_to(&target, write, &exporting->request, err) : -EFBIG;
	if (rc == -EFBIG && !error_hit_file_size())
		rc = room.refusal;
	return leave_out(rc, exporting->session_dir, name, format);
}

static int write_msprof_file(struct exporting *exporting, int dir_fd, const char *stem,
			     const char *suffix, exporter *write, struct error *err)
{
	const int64_t timestamp = model_int(exporting->request.model->db, "timestamp", 0);
	g_autofree char *name =
		g_strdup_printf("%s_%014" G_GINT64_FORMAT ".%s", stem, timestamp, suffix);

	return write_file(exporting, dir_fd, name, write,
			  write == export_chrome_trace ? "json" : "text", err);
}

static int export_rows(const struct export_request *request, FILE *out, struct error *err)
{
	return document_write_rows(request->rows, TABLE_CSV, out, err);
}

/* A file that would have no rows is left out. */
static int write_msprof_table(struct exporting *exporting, int dir_fd, const char *path,
			      struct error *err)
{
	const char *name = path + strlen(MSPROF_QUERIES);
	g_autofree char *stem = g_strndup(name, strcspn(name, "."));
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare_file(exporting->request.model->db, path, &rows, err);

	if (rc < 0 || (rc = sql_step(rows, err)) <= 0)
		return rc;
	sqlite3_reset(rows);
	exporting->request.rows = rows;
	return write_msprof_file(exporting, dir_fd, stem, "csv", export_rows, err);
}

static int write_timeline(struct exporting *exporting, int folder_fd, struct error *err)
{
	return write_msprof_file(exporting, folder_fd, "msprof", "json", export_chrome_trace, err);
}

static G_GNUC_NORETURN void help(struct exporting exporting, int dir_fd)
{
	struct error err;
	int folder_fd;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* If it fails, its parent tries again, and says why. */
	close(STDERR_FILENO);
	(void)open("/dev/null", O_WRONLY);
	folder_fd = output_directory(dir_fd, MSPROF_FOLDER, &err);
	_exit(folder_fd < 0 || write_timeline(&exporting, folder_fd, &err) != 0);
}

static int64_t count_events(struct model *model)
{
	return sql_int(model->db,
		       "SELECT coalesce((SELECT sum(count) FROM main.off_cpu_group), 0) +"
		       " coalesce((SELECT max(rowid) FROM main.sample), 0) +"
		       " coalesce((SELECT max(rowid) FROM main.mark), 0)",
		       0);
}

/* The timeline takes as long as all else. Where room may run out, the files go in their order. */
static void start_helper(struct exporting *exporting, int dir_fd)
{
	struct model *model = exporting->request.model;
	g_autoptr(Model) clone = NULL;
	pid_t child;

	if (!exporting->session_dir || !export_is_long(model) || model->is_narrowed ||
	    model_int(model->db, "storage_limit_bytes", 0) ||
	    session_room(exporting->session_dir, 0).bytes / ROOM_PER_EVENT < count_events(model) ||
	    model_clone(model, &clone, &(struct error){ 0 }))
		return;
	progress_end();
	child = fork();
	if (child == 0)
		help((struct exporting){ .request.model = clone }, dir_fd);
	exporting->helper = MAX(child, 0);
}

static bool has_helper_succeeded(struct exporting *exporting)
{
	const pid_t helper = exporting->helper;
	int status;

	if (!helper)
		return false;
	exporting->helper = 0;
	progress_show("Writing the timeline");
	return TEMP_FAILURE_RETRY(waitpid(helper, &status, 0)) == helper && status == 0;
}

static int write_msprof_files(struct exporting *exporting, int dir_fd, struct error *err)
{
	const struct embedded_file *file = NULL;
	int rc = 0;

	while (rc == 0 && (file = embedded_next(MSPROF_QUERIES, file)))
		rc = write_msprof_table(exporting, dir_fd, file->path, err);
	if (rc == 0 && sql_int(exporting->request.model->db, "SELECT 1 FROM mark", 0))
		rc = write_msprof_file(exporting, dir_fd, "msprof_tx", "json", export_chrome_marks,
				       err);
	if (rc == 0 && !has_helper_succeeded(exporting))
		rc = write_timeline(exporting, dir_fd, err);
	return rc;
}

/* The smallest come first, as the room may run out. */
static int write_files(struct exporting *exporting, int dir_fd, struct error *err)
{
	int rc = write_file(exporting, dir_fd, "report.csv", export_csv, "csv", err);
	int folder_fd;

	if (rc == 0)
		rc = write_file(exporting, dir_fd, "report.html", export_html, "html", err);
	if (rc < 0)
		return rc;
	folder_fd = output_directory(dir_fd, MSPROF_FOLDER, err);
	if (folder_fd < 0)
		return leave_out(folder_fd, exporting->session_dir, MSPROF_FOLDER, "text");
	rc = write_msprof_files(exporting, folder_fd, err);
	close(folder_fd);
	return rc;
}

static int write_into(struct exporting *exporting, const char *directory, struct error *err)
{
	const int dir_fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int rc;

	if (dir_fd < 0)
		return fail(err, -errno, "cannot open %s: %s; choose another directory", directory,
			    strerror(errno));
	start_helper(exporting, dir_fd);
	rc = exporting->session_dir ? export_session_database(exporting->request.model, err) : 0;
	if (rc == 0)
		rc = write_files(exporting, dir_fd, err);
	has_helper_succeeded(exporting);
	progress_end();
	close(dir_fd);
	return rc;
}

bool export_is_long(struct model *model)
{
	return count_events(model) >= MANY_EVENTS;
}

int export_session_database(struct model *model, struct error *err)
{
	int rc;

	progress_show("Writing the database");
	rc = model_complete(model, err);
	return rc < 0 ? rc : leave_out(model_keep(model, err), model->input, "the database", "db");
}

int export_session_files(struct model *model, struct error *err)
{
	struct exporting exporting = { .request = { .model = model }, .session_dir = model->input };

	return write_into(&exporting, exporting.session_dir, err);
}

int export_text_files(struct model *model, const char *directory, struct error *err)
{
	struct exporting exporting = { .request = { .model = model } };

	return write_into(&exporting, directory, err);
}
