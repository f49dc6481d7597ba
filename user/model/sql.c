#include "model/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>

#include "base/embedded.h"

int sql_open(const char *path, int flags, sqlite3 **db)
{
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *log = g_strconcat(path, "-wal", NULL);
	g_autofree char *escaped = g_uri_escape_string(path, NULL, FALSE);
	g_autofree char *uri = g_strdup_printf("file:%s?immutable=1", escaped);

	/* msprof's databases are in WAL mode, where even a reader makes files beside them. */
	if ((flags & SQLITE_OPEN_READONLY) &&
	    faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS) < 0 && access(log, F_OK) < 0)
		return sqlite3_open_v2(uri, db, flags | SQLITE_OPEN_URI, NULL);
	return sqlite3_open_v2(path, db, flags, NULL);
}

int sql_fail(sqlite3 *db, struct error *err)
{
	const char *cause = sqlite3_errmsg(db);

	switch (sqlite3_errcode(db)) {
	case SQLITE_FULL:
		return fail(
			err, -ENOSPC,
			"the disk of the temporary files is full; set TMPDIR to a place with more room");
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
		return fail(err, -EBADMSG, "%s; give the session's directory to rebuild it", cause);
	case SQLITE_NOMEM:
		return fail(err, -ENOMEM,
			    "out of memory; free some, or raise the limit (ulimit -v)");
	case SQLITE_IOERR:
		return fail(err, -EIO, "%s", cause);
	case SQLITE_CANTOPEN:
		return fail(err, sqlite3_system_errno(db) == EMFILE ? -EMFILE : -EINVAL, "%s",
			    cause);
	default:
		return fail(err, -EINVAL, "%s", cause);
	}
}

int sql_run(sqlite3 *db, const char *sql, struct error *err)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : sql_fail(db, err);
}

int sql_run_format(sqlite3 *db, struct error *err, const char *format, ...)
{
	va_list args;
	char *sql;
	int rc;

	va_start(args, format);
	sql = sqlite3_vmprintf(format, args);
	va_end(args);
	rc = sql ? sql_run(db, sql, err) : fail(err, -ENOMEM, "out of memory");
	sqlite3_free(sql);
	return rc;
}

/* A fault in the SQL itself is the program's, so say where it is. */
static int blame_file(int rc, const char *path, struct error *err)
{
	struct error cause;

	if (rc != -EINVAL)
		return rc;
	cause = *err;
	return fail(err, rc, "%s: %s", path, cause.message);
}

int sql_run_file(sqlite3 *db, const char *path, struct error *err)
{
	const struct embedded_file *file = embedded_find(path);

	if (!file)
		return fail(err, -ENOENT, "%s is not built into this program", path);
	return blame_file(sql_run(db, file->text, err), path, err);
}

int sql_prepare(sqlite3 *db, const char *sql, sqlite3_stmt **stmt, struct error *err)
{
	return sqlite3_prepare_v2(db, sql, -1, stmt, NULL) == SQLITE_OK ? 0 : sql_fail(db, err);
}

int sql_prepare_format(sqlite3 *db, sqlite3_stmt **stmt, struct error *err, const char *format, ...)
{
	va_list args;
	char *sql;
	int rc;

	va_start(args, format);
	sql = sqlite3_vmprintf(format, args);
	va_end(args);
	rc = sql ? sql_prepare(db, sql, stmt, err) : fail(err, -ENOMEM, "out of memory");
	sqlite3_free(sql);
	return rc;
}

int sql_prepare_file(sqlite3 *db, const char *path, sqlite3_stmt **stmt, struct error *err)
{
	const struct embedded_file *file = embedded_find(path);

	if (!file)
		return fail(err, -ENOENT, "%s is not built into this program", path);
	return blame_file(sql_prepare(db, file->text, stmt, err), path, err);
}

int sql_step(sqlite3_stmt *stmt, struct error *err)
{
	int rc = sqlite3_step(stmt);

	if (rc == SQLITE_ROW)
		return 1;
	rc = rc == SQLITE_DONE ? 0 : sql_fail(sqlite3_db_handle(stmt), err);
	sqlite3_reset(stmt);
	return rc;
}

void sql_bind_id(sqlite3_stmt *stmt, int index, int64_t id)
{
	if (id)
		sqlite3_bind_int64(stmt, index, id);
	else
		sqlite3_bind_null(stmt, index);
}

const char *sql_column_text(sqlite3_stmt *stmt, int column)
{
	const char *text = (const char *)sqlite3_column_text(stmt, column);

	return text ? text : "";
}

static sqlite3_stmt *first_value(sqlite3 *db, const char *sql)
{
	g_autoptr(sqlite3_stmt) stmt = NULL;
	struct error ignored;

	if (sql_prepare(db, sql, &stmt, &ignored) < 0 || sql_step(stmt, &ignored) <= 0 ||
	    sqlite3_column_type(stmt, 0) == SQLITE_NULL)
		return NULL;
	return g_steal_pointer(&stmt);
}

int64_t sql_int(sqlite3 *db, const char *sql, int64_t fallback)
{
	g_autoptr(sqlite3_stmt) stmt = first_value(db, sql);

	return stmt ? sqlite3_column_int64(stmt, 0) : fallback;
}

char *sql_text(sqlite3 *db, const char *sql)
{
	g_autoptr(sqlite3_stmt) stmt = first_value(db, sql);

	return stmt ? g_strdup(sql_column_text(stmt, 0)) : NULL;
}
