/* The model as a file of its own: writing it, checking it, and opening one of any release. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/log.h"
#include "base/output_file.h"
#include "model/derive/steps.h"
#include "model/internal.h"
#include "model/off_cpu/values.h"
#include "model/runtimes/runtimes.h"
#include "session/chunk.h"
#include "session/reader.h"

#define BLOCK_BYTES (256 << 10)

/* SQLite has no checksums, so one of the whole file goes in its header's "application id". */
#define CHECKSUM_OFFSET 68

/* Reads the file as if its checksum were `stamp`, and gives the checksum of that. */
static int scan_file(int fd, uint32_t stamp, FILE *copy, uint32_t *checksum)
{
	g_autofree uint8_t *block = g_malloc(BLOCK_BYTES);
	ssize_t size;

	*checksum = 0;
	for (off_t at = 0; (size = pread(fd, block, BLOCK_BYTES, at)) > 0; at += size) {
		if (at == 0)
			memcpy(block + CHECKSUM_OFFSET, &stamp, sizeof(stamp));
		if (!copy)
			*checksum = crc32_z(*checksum, block, size);
		else if (fwrite(block, 1, size, copy) != (size_t)size)
			break;
	}
	return size < 0 ? -errno : 0;
}

bool database_is_intact(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint32_t stamp, checksum;
	bool intact;

	if (fd < 0)
		return false;
	intact = pread(fd, &stamp, sizeof(stamp), CHECKSUM_OFFSET) == sizeof(stamp) &&
		 scan_file(fd, 0, NULL, &checksum) == 0 && checksum == be32toh(stamp);
	close(fd);
	return intact;
}

static int copy_rows(sqlite3_stmt *select, sqlite3_stmt *insert, struct error *err)
{
	int rc;

	while ((rc = sql_step(select, err)) > 0) {
		for (int i = 0; i < sqlite3_column_count(select); i++)
			sqlite3_bind_value(insert, i + 1, sqlite3_column_value(select, i));
		rc = sql_step(insert, err);
		if (rc < 0)
			break;
	}
	return rc;
}

/* Copies the columns that both sides have. */
static int copy_table(sqlite3 *from, sqlite3 *to, const char *table, struct error *err)
{
	g_autoptr(GString) names = g_string_new(NULL), places = g_string_new(NULL);
	g_autoptr(sqlite3_stmt) columns = NULL, select = NULL, insert = NULL;
	int rc = sql_prepare_format(to, &columns, err, "SELECT name FROM pragma_table_info(%Q)",
				    table);

	while (rc >= 0 && (rc = sql_step(columns, err)) > 0) {
		if (!model_has_column(from, table, sql_column_text(columns, 0)))
			continue;
		g_string_append_printf(names, ",\"%s\"", sql_column_text(columns, 0));
		g_string_append(places, ",?");
	}
	if (rc < 0 || !names->len)
		return rc;
	rc = sql_prepare_format(from, &select, err, "SELECT %s FROM \"%w\"", names->str + 1, table);
	if (rc == 0)
		rc = sql_prepare_format(to, &insert, err, "REPLACE INTO \"%w\" (%s) VALUES (%s)",
					table, names->str + 1, places->str + 1);
	return rc < 0 ? rc : copy_rows(select, insert, err);
}

static int copy_tables(sqlite3 *from, sqlite3 *to, struct error *err)
{
	g_autoptr(sqlite3_stmt) tables = NULL;
	int rc = sql_prepare(to, "SELECT name FROM sqlite_schema WHERE type = 'table'", &tables,
			     err);

	while (rc >= 0 && (rc = sql_step(tables, err)) > 0)
		rc = copy_table(from, to, sql_column_text(tables, 0), err);
	return rc;
}

/* The indexes that derive steps create are not in the schema. */
static int copy_indexes(sqlite3 *from, sqlite3 *to, struct error *err)
{
	g_autoptr(sqlite3_stmt) indexes = NULL;
	int rc = sql_prepare(from,
			     "SELECT sql FROM main.sqlite_schema WHERE sql LIKE 'CREATE INDEX %'",
			     &indexes, err);

	while (rc >= 0 && (rc = sql_step(indexes, err)) > 0) {
		g_autoptr(sqlite3_stmt) create = NULL;
		struct error not_needed;

		if (sql_prepare(to, sql_column_text(indexes, 0), &create, &not_needed) == 0)
			rc = sql_step(create, err);
	}
	return rc;
}

int model_copy(struct model *from, struct model **model, struct error *err)
{
	int rc = model_create(model, err);

	if (rc == 0)
		rc = sql_run((*model)->db, "BEGIN", err);
	if (rc == 0)
		rc = copy_tables(from->db, (*model)->db, err);
	if (rc == 0)
		rc = copy_indexes(from->db, (*model)->db, err);
	if (rc == 0)
		rc = derive_msprof_tables((*model)->db, err);
	if (rc == 0)
		rc = sql_run((*model)->db, "DELETE FROM session WHERE key = 'built_from'; COMMIT",
			     err);
	if (rc < 0)
		g_clear_pointer(model, model_close);
	else if (from->input)
		(*model)->input = strdup(from->input);
	return rc;
}

int model_write(struct model *model, FILE *out, struct error *err)
{
	g_autoptr(Model) copy = NULL;
	uint32_t checksum, unused;
	int rc = 0;

	if (model->scratch_fd < 0 || !sqlite3_get_autocommit(model->db) || model->is_narrowed) {
		rc = model_copy(model, &copy, err);
		if (rc < 0)
			return rc;
		model = copy;
	}
	rc = scan_file(model->scratch_fd, 0, NULL, &checksum);
	if (rc == 0)
		rc = scan_file(model->scratch_fd, htobe32(checksum), out, &unused);
	return rc < 0 ? fail(err, rc, "cannot read a temporary file: %s", g_strerror(-rc)) : 0;
}

int database_writer(FILE *out, void *model, struct error *err)
{
	return model_write(model, out, err);
}

int model_save(struct model *model, const char *path, struct error *err)
{
	return output_write_path(path, database_writer, model, err);
}

static int check_database(sqlite3 *db, const char *path, struct error *err)
{
	int64_t format = model_int(db, "format_version", 0);

	if (!model_has_column(db, "session", "key") || !model_has_column(db, "thread_time", NULL))
		return -ENOMSG;
	if (format > SESSION_FORMAT)
		return session_refuse_newer(path, format, err);
	if (!database_is_intact(path))
		log_warning("%s has changed since unspool wrote it, so its figures may be wrong; "
			    "give the session's directory to rebuild it",
			    path);
	return 0;
}

int model_open_database(const char *path, struct model **model, struct error *err)
{
	g_autoptr(OffCpuStore) store = off_cpu_store_new();
	g_autoptr(Model) file = NULL;
	int rc = model_connect(path, SQLITE_OPEN_READONLY, &file, err);

	if (rc == 0)
		rc = check_database(file->db, path, err);
	if (rc < 0)
		return rc;
	if ((uint32_t)sql_int(file->db, "PRAGMA user_version", 0) == model_schema_checksum() &&
	    model_int(file->db, "runtimes", -1) == runtimes_checksum()) {
		*model = g_steal_pointer(&file);
		return 0;
	}
	/*
	 * A database of another release has another schema, so copy it into one that our queries
	 * fit.
	 */
	rc = model_copy(file, model, err);
	if (rc == 0)
		rc = sql_run((*model)->db, "BEGIN", err);
	if (rc == 0)
		rc = sql_run_file((*model)->db, "model/import/ascend_tasks.sql", err);
	if (rc == 0)
		rc = sql_run((*model)->db, "DROP TABLE temp.task", err);
	if (rc == 0)
		rc = derive_roles((*model)->db, err);
	if (rc == 0)
		rc = derive_sites((*model)->db, err);
	if (rc == 0)
		rc = sql_run_file((*model)->db, "model/derive/indexes.sql", err);
	if (rc == 0)
		rc = sql_run_file((*model)->db, "model/derive/lock_ids.sql", err);
	if (rc == 0)
		rc = off_cpu_read_rows(store, (*model)->db, err);
	if (rc == 0)
		rc = off_cpu_write_groups(store, (*model)->db, err);
	if (rc == 0)
		rc = derive_rank_waits((*model)->db, err);
	if (rc == 0)
		rc = derive_causes(store, (*model)->db, err);
	return rc < 0 ? rc : sql_run((*model)->db, "COMMIT", err);
}
