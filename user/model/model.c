#include "model/model.h"

#include <errno.h>

#include "base/embedded.h"
#include "model/internal.h"

int model_connect(const char *path, int flags, sqlite3 **db, struct error *err)
{
	int rc;

	if (sqlite3_open_v2(path, db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
		rc = fail(err, -EIO, "cannot open %s: %s", *path ? path : "a temporary database",
			  g_strerror(sqlite3_system_errno(*db)));
	} else {
		/* The file may be anybody's. */
		sqlite3_db_config(*db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
		rc = sql_run(*db, "PRAGMA cache_size = -32768; PRAGMA temp.cache_size = -32768",
			     err);
	}
	if (rc < 0)
		g_clear_pointer(db, model_close);
	return rc;
}

int model_create_at(const char *path, sqlite3 **db, struct error *err)
{
	const struct embedded_file *file = NULL;
	int rc = model_connect(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, db, err);

	if (rc < 0)
		return rc;
	/* A model that fails is thrown away, so it needs no journal. */
	rc = sql_run(*db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN", err);
	while (rc == 0 && (file = embedded_next("model/schema/", file)))
		rc = sql_run_file(*db, file->path, err);
	if (rc == 0)
		rc = sql_run(*db, "COMMIT", err);
	if (rc < 0)
		g_clear_pointer(db, model_close);
	return rc;
}

int model_create(sqlite3 **db, struct error *err)
{
	return model_create_at("", db, err);
}

void model_close(sqlite3 *db)
{
	if (!db)
		return;
	g_dataset_destroy(db);
	sqlite3_close_v2(db);
}

char *model_text(sqlite3 *db, const char *key)
{
	char *sql = sqlite3_mprintf("SELECT value FROM session WHERE key = %Q", key);
	char *text = sql_text(db, sql);

	sqlite3_free(sql);
	return text;
}

int64_t model_int(sqlite3 *db, const char *key, int64_t fallback)
{
	g_autofree char *text = model_text(db, key);

	return text ? g_ascii_strtoll(text, NULL, 10) : fallback;
}
