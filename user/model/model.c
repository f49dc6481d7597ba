#include "model/model.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/embedded.h"
#include "model/off_cpu/table.h"
#include "model/sum.h"
#include "session/room.h"

static void sql_basename(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **args)
{
	const char *path = (const char *)sqlite3_value_text(args[0]);

	if (path)
		sqlite3_result_text(context, basename(path), -1, SQLITE_TRANSIENT);
}

int model_connect(const char *path, int flags, struct model **model, struct error *err)
{
	int rc;

	*model = g_new(struct model, 1);
	**model = (struct model){ .scratch_fd = -1, .ran = g_hash_table_new(NULL, NULL) };
	if (sql_open(path, flags | SQLITE_OPEN_NOMUTEX, &(*model)->db) != SQLITE_OK) {
		const int cause = sqlite3_system_errno((*model)->db);

		rc = fail(err, cause == EMFILE || cause == EACCES ? -cause : -EIO,
			  "cannot open %s: %s", path, g_strerror(cause));
	} else {
		/* The file may come from anyone, so its schema is not trusted. */
		sqlite3_db_config((*model)->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
		sqlite3_create_function((*model)->db, "basename", 1,
					SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL, sql_basename,
					NULL, NULL);
		sql_add_wide_sum((*model)->db);
		rc = sql_run((*model)->db,
			     "PRAGMA temp_store = FILE; PRAGMA cache_size = -32768;"
			     "PRAGMA temp.cache_size = -32768",
			     err);
	}
	if (rc < 0)
		g_clear_pointer(model, model_close);
	return rc;
}

/* A model that fails is thrown away, so it needs no journal. */
#define SCRATCH_PRAGMAS \
	"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA main.locking_mode = EXCLUSIVE;"

/* The file loses its name at once, so that nothing is left behind however the program ends. */
static int connect_scratch(struct model **model, struct error *err)
{
	/* /tmp is often in memory, and a model can be large. */
	const char *const folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };

	for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
		g_autofree char *path = NULL;
		int fd, rc;

		if (!folders[i] || !*folders[i])
			continue;
		path = g_build_filename(folders[i], ".unspool-XXXXXX", NULL);
		fd = mkostemp(path, O_CLOEXEC);
		if (fd < 0)
			continue;
		rc = model_connect(path, SQLITE_OPEN_READWRITE, model, err);
		unlink(path);
		if (rc < 0)
			close(fd);
		else
			(*model)->scratch_fd = fd;
		return rc;
	}
	return fail(err, -errno, "cannot make a temporary file: %s; set TMPDIR to a place for one",
		    g_strerror(errno));
}

uint32_t model_schema_checksum(void)
{
	const struct embedded_file *file = NULL;
	uint32_t checksum = 0;

	while ((file = embedded_next("model/schema/", file)))
		checksum = crc32_z(checksum, (const uint8_t *)file->text, file->size);
	return checksum;
}

/* The model of a long recording is many times raw/, and others need that disk too. */
static int limit_growth(struct model *model, struct error *err)
{
	const int64_t free_bytes = disk_free_bytes(model->scratch_fd);
	const int64_t usable = free_bytes - MIN(DISK_FLOOR_BYTES, free_bytes / 2);
	const int64_t pages = usable / sql_int(model->db, "PRAGMA page_size", 1);

	return sql_run_format(model->db, err, "PRAGMA max_page_count = %d",
			      (int)CLAMP(pages, 1, INT32_MAX));
}

int model_create(struct model **model, struct error *err)
{
	const struct embedded_file *file = NULL;
	int rc = connect_scratch(model, err);

	if (rc < 0)
		return rc;
	rc = sql_run_format((*model)->db, err, SCRATCH_PRAGMAS "PRAGMA user_version = %d; BEGIN",
			    (int)model_schema_checksum());
	while (rc == 0 && (file = embedded_next("model/schema/", file)))
		rc = sql_run_file((*model)->db, file->path, err);
	if (rc == 0)
		rc = sql_run((*model)->db, "COMMIT", err);
	if (rc == 0)
		rc = limit_growth(*model, err);
	if (rc < 0)
		g_clear_pointer(model, model_close);
	return rc;
}

int model_clone(const struct model *from, struct model **model, struct error *err)
{
	sqlite3_backup *backup;
	int rc = connect_scratch(model, err);

	if (rc == 0)
		rc = sql_run((*model)->db, SCRATCH_PRAGMAS, err);
	if (rc < 0)
		return rc;
	backup = sqlite3_backup_init((*model)->db, "main", from->db, "main");
	if (backup)
		sqlite3_backup_step(backup, -1);
	if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
		return sql_fail((*model)->db, err);
	return from->off_cpu ? off_cpu_share(from->off_cpu, (*model)->db, err) : 0;
}

bool model_has_column(sqlite3 *db, const char *table, const char *column)
{
	return sqlite3_table_column_metadata(db, NULL, table, column, NULL, NULL, NULL, NULL,
					     NULL) == SQLITE_OK;
}

void model_close(struct model *model)
{
	if (!model)
		return;
	sqlite3_close_v2(model->db);
	off_cpu_store_free(model->off_cpu);
	if (model->scratch_fd >= 0)
		close(model->scratch_fd);
	g_hash_table_unref(model->ran);
	free(model->input);
	g_free(model);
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
