#include <errno.h>

#include "model/internal.h"

int model_open_database(const char *path, sqlite3 **db, struct error *err)
{
	return model_connect(path, SQLITE_OPEN_READONLY, db, err);
}

int model_open_session(const char *session_dir, sqlite3 **db, struct error *err)
{
	*db = NULL;
	return fail(err, -ENOTSUP, "cannot load %s yet", session_dir);
}

int model_build(const char *session_dir, char **path, struct error *err)
{
	if (path)
		*path = NULL;
	return fail(err, -ENOTSUP, "cannot load %s yet", session_dir);
}

int model_save(sqlite3 *db, const char *path, struct error *err)
{
	return sql_run_format(db, err, "VACUUM INTO %Q", path);
}
