/* A database that msprof or Ascend's profiler wrote. This file reads the host's tables. */
#include <errno.h>
#include <string.h>

#include "model/import/ascend.h"
#include "model/import/foreign.h"
#include "model/import/importer.h"
#include "model/model.h"

#define START TIME("startNs")
#define START_TO_END SPAN("startNs", "endNs")
#define THREAD "(globalTid IS NULL OR typeof(globalTid) = 'integer' AND globalTid >= 0)"
#define USAGE TIME("timestampNs") " AND " AMOUNT("usage")

/* msprof.sql counts the rows that have no thread. */
static const struct foreign_table sources[] = {
	{ "STRING_IDS", "id, value",
	  "rowid IN (SELECT min(rowid) FROM msprof_STRING_IDS GROUP BY id)" },
	{ "SESSION_TIME_INFO", "startTimeNs, endTimeNs",
	  "endTimeNs IS NULL OR " SPAN("startTimeNs", "endTimeNs") },
	{ "HOST_INFO", "hostUid, hostName", "1" },
	{ "RANK_DEVICE_MAP", "rankId, deviceId", "typeof(rankId) IN ('integer', 'null')" },
	{ "MSTX_EVENTS",
	  "startNs, endNs, eventType, rangeId, category, message, globalTid, endGlobalTid, domainId, "
	  "connectionId",
	  THREAD " AND " START " AND iif(eventType IN (1, 2), endNs IS NULL OR " START_TO_END
		 ", coalesce(eventType, 0) IN (0, 3))" },
	{ "OSRT_API", "name, globalTid, startNs, endNs", THREAD " AND " START_TO_END },
	{ "CPU_USAGE", "timestampNs, cpuId, usage", USAGE },
	{ "HOST_MEM_USAGE", "timestampNs, usage", USAGE },
	{ "HOST_DISK_USAGE", "timestampNs, readRate, writeRate, usage",
	  USAGE " AND " AMOUNT("readRate") " AND " AMOUNT("writeRate") },
	{ "HOST_NETWORK_USAGE", "timestampNs, usage, speed", USAGE " AND " AMOUNT("speed") },
	{ 0 },
};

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
	return last ? g_build_filename(path, last, NULL) : ascend_database_in(path);
}

static bool recognizes(const char *path, const char *head, size_t size)
{
	g_autofree char *database =
		size && strcmp(head, "SQLite format 3") != 0 ? NULL : database_at(path);
	g_autoptr(sqlite3) file = database ? foreign_open(database) : NULL;

	return file && foreign_has_table(file, "STRING_IDS");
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
	g_autoptr(sqlite3) file = foreign_open(database);
	int rc = file ? 0 : fail(err, -EIO, "cannot open %s; check the path", path);

	if (rc >= 0)
		rc = foreign_copy(file, db, sources, err);
	if (rc >= 0)
		rc = sql_run_file(db, "model/import/msprof.sql", err);
	if (rc >= 0)
		rc = ascend_read_database(file, db, database, err);
	if (rc >= 0)
		rc = foreign_drop(db, sources, err);
	return rc < 0 ? rc : check_rows(db, path, err);
}

const struct importer msprof_importer = { "msprof", recognizes, load };
