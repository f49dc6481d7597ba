/* The host's tables of a database that msprof wrote. */
#include <errno.h>
#include <string.h>

#include "model/import/importer.h"
#include "model/model.h"

#define TIME(column) "typeof(" column ") = 'integer' AND " column " BETWEEN 0 AND 4e18"
#define AMOUNT(column) "(" column " IS NULL OR " column " BETWEEN 0 AND 4e18)"
#define SPAN(start, end) TIME(start) " AND " TIME(end) " AND " end " >= " start
#define START TIME("startNs")
#define START_TO_END SPAN("startNs", "endNs")
#define THREAD "(globalTid IS NULL OR typeof(globalTid) = 'integer' AND globalTid >= 0)"
#define USAGE TIME("timestampNs") " AND " AMOUNT("usage")

/*
 * A database has only the tables that were asked for. Each is copied to a TEMP msprof_NAME, without
 * the rows that are not `sound`. msprof.sql counts those that have no thread.
 */
static const struct source {
	const char *table, *columns, *sound;
} sources[] = {
	{ "STRING_IDS", "id, value",
	  "rowid IN (SELECT min(rowid) FROM msprof_STRING_IDS GROUP BY id)" },
	{ "SESSION_TIME_INFO", "startTimeNs, endTimeNs",
	  "endTimeNs IS NULL OR " SPAN("startTimeNs", "endTimeNs") },
	{ "HOST_INFO", "hostUid, hostName", "1" },
	{ "RANK_DEVICE_MAP", "rankId", "typeof(rankId) IN ('integer', 'null')" },
	{ "MSTX_EVENTS",
	  "startNs, endNs, eventType, rangeId, category, message, globalTid, endGlobalTid, domainId",
	  THREAD " AND " START " AND iif(eventType IN (1, 2), endNs IS NULL OR " START_TO_END
		 ", coalesce(eventType, 0) IN (0, 3))" },
	{ "OSRT_API", "name, globalTid, startNs, endNs", THREAD " AND " START_TO_END },
	{ "CPU_USAGE", "timestampNs, cpuId, usage", USAGE },
	{ "HOST_MEM_USAGE", "timestampNs, usage", USAGE },
	{ "HOST_DISK_USAGE", "timestampNs, readRate, writeRate, usage",
	  USAGE " AND " AMOUNT("readRate") " AND " AMOUNT("writeRate") },
	{ "HOST_NETWORK_USAGE", "timestampNs, usage, speed", USAGE " AND " AMOUNT("speed") },
};

static sqlite3 *open_foreign(const char *path)
{
	sqlite3 *file;

	if (sql_open(path, SQLITE_OPEN_READONLY, &file) != SQLITE_OK)
		g_clear_pointer(&file, sqlite3_close_v2);
	else
		sqlite3_db_config(file, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	return file;
}

static bool has_table(sqlite3 *file, const char *table)
{
	return sqlite3_table_column_metadata(file, "main", table, NULL, NULL, NULL, NULL, NULL,
					     NULL) == SQLITE_OK;
}

/* msprof's PROF_* directory stands for its last database. For g_free; NULL if there is none. */
static char *database_at(const char *path)
{
	g_autoptr(GDir) dir = g_dir_open(path, 0, NULL);
	g_autofree char *last = NULL;
	const char *name;

	if (!dir)
		return g_strdup(path);
	while ((name = g_dir_read_name(dir))) {
		if (g_pattern_match_simple("msprof_*.db", name) && g_strcmp0(name, last) > 0) {
			g_free(last);
			last = g_strdup(name);
		}
	}
	return last ? g_build_filename(path, last, NULL) : NULL;
}

static bool recognizes(const char *path, const char *head, size_t size)
{
	g_autofree char *database =
		size && strcmp(head, "SQLite format 3") != 0 ? NULL : database_at(path);
	g_autoptr(sqlite3) file = database ? open_foreign(database) : NULL;

	return file && has_table(file, "STRING_IDS");
}

/* Columns that this version of msprof lacks are NULL. */
static char *present_columns(sqlite3 *file, const struct source *source, GString *places)
{
	g_auto(GStrv) columns = g_strsplit(source->columns, ", ", -1);

	for (char **column = columns; *column; column++) {
		g_string_append(places, column == columns ? "?" : ", ?");
		if (sqlite3_table_column_metadata(file, "main", source->table, *column, NULL, NULL,
						  NULL, NULL, NULL) != SQLITE_OK) {
			g_free(*column);
			*column = g_strdup("NULL");
		}
	}
	return g_strjoinv(", ", columns);
}

/* A number may have been stored as text or as a real. A name may look like a number. */
static char *typed_columns(const struct source *source)
{
	g_auto(GStrv) columns = g_strsplit(source->columns, ", ", -1);
	GString *list = g_string_new(NULL);

	for (char **column = columns; *column; column++) {
		const bool is_name = !strcmp(*column, "value") || g_str_has_prefix(*column, "host");

		g_string_append_printf(list, "%s%s %s", list->len ? ", " : "", *column,
				       is_name ? "TEXT" : "NUMERIC");
	}
	return g_string_free(list, FALSE);
}

static int drop_unsound_rows(sqlite3 *db, const struct source *source, struct error *err)
{
	return sql_run_format(
		db, err,
		"DELETE FROM msprof_%s WHERE (%s) IS NOT TRUE;"
		"INSERT INTO loss SELECT 'msprof rows that make no sense in %s', changes(),"
		" 'rows with a time, id or figure that is missing, negative or out of range, or that"
		" end before they start, are left out' WHERE changes()",
		source->table, source->sound, source->table);
}

static int copy_source(sqlite3 *file, sqlite3 *db, const struct source *source, struct error *err)
{
	g_autoptr(GString) places = g_string_new("");
	g_autofree char *columns = present_columns(file, source, places);
	g_autofree char *typed = typed_columns(source);
	g_autoptr(sqlite3_stmt) select = NULL;
	g_autoptr(sqlite3_stmt) insert = NULL;
	int rc = sql_run_format(db, err, "CREATE TEMP TABLE msprof_%s (%s)", source->table, typed);

	if (rc < 0 || !has_table(file, source->table))
		return rc;
	rc = sql_prepare_format(file, &select, err, "SELECT %s FROM %s", columns, source->table);
	if (rc >= 0)
		rc = sql_prepare_format(db, &insert, err, "INSERT INTO msprof_%s VALUES (%s)",
					source->table, places->str);
	while (rc >= 0 && (rc = sql_step(select, err)) > 0) {
		for (int i = 0; i < sqlite3_column_count(select); i++)
			sqlite3_bind_value(insert, i + 1, sqlite3_column_value(select, i));
		rc = sql_step(insert, err);
	}
	return rc < 0 ? rc : drop_unsound_rows(db, source, err);
}

static int check_rows(sqlite3 *db, const char *path, struct error *err)
{
	if (sql_int(db, "SELECT total(end_ns - start_ns) FROM mark", 0) > IMPORT_MAX_TOTAL_NS ||
	    sql_int(db, "SELECT total(end_ns - start_ns) FROM syscall", 0) > IMPORT_MAX_TOTAL_NS)
		return fail(err, -ERANGE,
			    "%s has ranges or calls that add up to more than " IMPORT_MAX_TOTAL_TEXT
			    "; export it again",
			    path);
	if (sql_int(db, "SELECT 1 FROM thread UNION ALL SELECT 1 FROM counter", 0))
		return 0;
	if (sql_int(db, "SELECT 1 FROM loss", 0))
		return fail(err, -ENODATA,
			    "%s has no row of the host that makes sense; export it again", path);
	return fail(err, -ENODATA,
		    "%s has nothing of the host; run msprof with --msproftx=on or --host-sys",
		    path);
}

static int load(sqlite3 *db, const char *path, struct error *err)
{
	g_autofree char *database = database_at(path);
	g_autoptr(sqlite3) file = open_foreign(database);
	int rc = file ? 0 : fail(err, -EIO, "cannot open %s; check the path", path);

	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(sources); i++)
		rc = copy_source(file, db, &sources[i], err);
	if (rc >= 0)
		rc = sql_run_file(db, "model/import/msprof.sql", err);
	for (size_t i = 0; rc >= 0 && i < G_N_ELEMENTS(sources); i++)
		rc = sql_run_format(db, err, "DROP TABLE msprof_%s", sources[i].table);
	return rc < 0 ? rc : check_rows(db, path, err);
}

const struct importer msprof_importer = { "msprof", recognizes, load };
