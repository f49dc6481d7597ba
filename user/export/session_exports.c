#include "export/session_exports.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"
#include "export/export.h"
#include "export/msprof_csv.h"

#define MSPROF_FOLDER "mindstudio_profiler_output"

/* Recording leaves this much of a disk alone, and so do we. */
#define DISK_RESERVE_BYTES (20LL << 20)

struct exporting {
	struct export_request request;
	const char *session_dir; /* NULL if nothing may be left out */
	int64_t budget_bytes;	 /* what is left of it */
};

static int64_t free_bytes(int dir_fd)
{
	struct statvfs disk;

	if (fstatvfs(dir_fd, &disk) != 0 || disk.f_blocks == 0)
		return INT64_MAX;
	return (int64_t)(disk.f_bavail * disk.f_frsize) - DISK_RESERVE_BYTES;
}

/* `format` is that of `unspool export` which makes the same file. */
static int write_file(struct exporting *exporting, int dir_fd, const char *name, exporter *write,
		      const char *format, struct error *err)
{
	const int64_t disk_bytes = exporting->session_dir ? free_bytes(dir_fd) : INT64_MAX;
	struct output_target target = { .dir_fd = dir_fd,
					.path = name,
					.limit_bytes = MIN(disk_bytes, exporting->budget_bytes) };
	g_autofree char *session = NULL;
	const int rc = target.limit_bytes > 0 ? export_to(&target, write, &exporting->request, err)
					      : -EFBIG;

	if (rc == 0)
		exporting->budget_bytes -= target.bytes;
	if (!exporting->session_dir || (rc != -EFBIG && rc != -ENOSPC && rc != -EDQUOT))
		return rc;
	session = g_shell_quote(exporting->session_dir);
	log_warning("%s is left out, as it would not fit %s; to make it elsewhere, run: "
		    "unspool export %s --format %s -o DIR",
		    name,
		    rc == -EFBIG && exporting->budget_bytes < disk_bytes ? "in the storage limit"
									 : "on the disk",
		    session, format);
	return 0;
}

static int write_msprof_file(struct exporting *exporting, int dir_fd, const char *stem,
			     const char *suffix, exporter *write, struct error *err)
{
	const int64_t timestamp = model_int(exporting->request.db, "timestamp", 0);
	g_autofree char *name =
		g_strdup_printf("%s_%014" G_GINT64_FORMAT ".%s", stem, timestamp, suffix);

	return write_file(exporting, dir_fd, name, write,
			  write == export_chrome_trace ? "json" : "text", err);
}

static int write_msprof_files(struct exporting *exporting, int dir_fd, struct error *err)
{
	g_auto(GStrv) tables = NULL;
	int rc = msprof_csv_names(exporting->request.db, &tables, err);

	for (size_t i = 0; rc == 0 && tables[i]; i++) {
		exporting->request.table = tables[i];
		rc = write_msprof_file(exporting, dir_fd, tables[i], "csv", export_msprof_table,
				       err);
	}
	if (rc == 0 && sql_int(exporting->request.db, "SELECT 1 FROM mark", 0))
		rc = write_msprof_file(exporting, dir_fd, "msprof_tx", "json", export_chrome_marks,
				       err);
	if (rc == 0)
		rc = write_msprof_file(exporting, dir_fd, "msprof", "json", export_chrome_trace,
				       err);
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
		return folder_fd;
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
	rc = write_files(exporting, dir_fd, err);
	close(dir_fd);
	return rc;
}

int export_session_files(sqlite3 *db, const char *session_dir, int64_t budget_bytes,
			 struct error *err)
{
	struct exporting exporting = { .request = { .db = db },
				       .session_dir = session_dir,
				       .budget_bytes = budget_bytes ? budget_bytes : INT64_MAX };

	return write_into(&exporting, session_dir, err);
}

int export_text_files(sqlite3 *db, const char *directory, struct error *err)
{
	struct exporting exporting = { .request = { .db = db }, .budget_bytes = INT64_MAX };

	return write_into(&exporting, directory, err);
}
