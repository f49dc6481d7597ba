#include "model/import/ascend.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/log.h"
#include "model/import/csv_table.h"
#include "model/import/foreign.h"
#include "model/import/json_stream.h"

#define START_TO_END SPAN("startNs", "endNs")
#define ON_THREAD START_TO_END " AND typeof(globalTid) = 'integer' AND globalTid >= 0"
#define FIGURES AMOUNT("transit_time")

static const struct foreign_table profiler_tables[] = {
	{ "PYTORCH_API",
	  "startNs, endNs, globalTid, connectionId, name, inputDtypes, inputShapes, callchainId, type",
	  ON_THREAD },
	{ "PYTORCH_CALLCHAINS", "id, stack, stackDepth", "1" },
	{ "CONNECTION_IDS", "id, connectionId", "1" },
	{ "CANN_API", "startNs, endNs, type, globalTid, connectionId, name", ON_THREAD },
	{ "GC_RECORD", "startNs, endNs, globalTid", ON_THREAD },
	{ "STEP_TIME", "id, startNs, endNs", START_TO_END },
	{ "TASK", "startNs, endNs, connectionId, globalTaskId, taskType, streamId", START_TO_END },
	{ "COMPUTE_TASK_INFO", "name, globalTaskId, taskType, opType, inputShapes, opState", "1" },
	{ "COMMUNICATION_OP",
	  "opName, startNs, endNs, connectionId, groupName, dataType, count, opType",
	  START_TO_END },
	{ "ENUM_HCCL_DATA_TYPE", "id, name", "1" },
	{ "AICORE_FREQ", "timestampNs, freq", TIME("timestampNs") " AND " AMOUNT("freq") },
	{ "META_DATA", "name, value", "1" },
	{ 0 },
};

static const struct foreign_table analysis_tables[] = {
	{ "CommAnalyzerTime",
	  "step, type, hccl_op_name, group_name, start_timestamp, elapse_time, transit_time, "
	  "wait_time, synchronization_time, idle_time",
	  FIGURES },
	{ "CommAnalyzerBandwidth",
	  "step, type, hccl_op_name, group_name, transport_type, transit_size, transit_time, "
	  "bandwidth, large_packet_ratio, package_size, count, total_duration",
	  FIGURES },
	{ "CommAnalyzerMatrix",
	  "step, type, hccl_op_name, group_name, src_rank, dst_rank, transport_type, transit_size, "
	  "transit_time, op_name",
	  FIGURES },
	{ 0 },
};

char *ascend_database_in(const char *directory)
{
	g_autofree char *output = g_build_filename(directory, "ASCEND_PROFILER_OUTPUT", NULL);
	const char *const places[] = { directory, output };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autoptr(GDir) dir = g_dir_open(places[i], 0, NULL);
		g_autofree char *found = NULL;
		const char *name;
		int count = 0;

		while (dir && (name = g_dir_read_name(dir)))
			if (g_pattern_match_simple("ascend_*_profiler*.db", name) && !count++)
				found = g_build_filename(places[i], name, NULL);
		/* Several are a job's, and each is an input of its own. */
		if (count == 1)
			return g_steal_pointer(&found);
	}
	return NULL;
}

/* For g_free. NULL if no such file is beside `file`, or a level above it. */
static char *find_near(const char *file, const char *pattern)
{
	g_autofree char *directory = g_path_get_dirname(file);
	g_autofree char *parent = g_build_filename(directory, "..", NULL);
	const char *const places[] = { directory, parent };

	for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
		g_autoptr(GDir) dir = g_dir_open(places[i], 0, NULL);
		const char *name;

		while (dir && (name = g_dir_read_name(dir)))
			if (g_pattern_match_simple(pattern, name))
				return g_build_filename(places[i], name, NULL);
	}
	return NULL;
}

int64_t ascend_rank(const char *file)
{
	g_autofree char *path = find_near(file, "profiler_info_*.json");
	const char *number = path ? strrchr(path, '_') + 1 : "";

	return g_ascii_isdigit(*number) ? g_ascii_strtoll(number, NULL, 10) : -1;
}

/* HCCL's analysis names a group by two polynomial hashes of its id, side by side. */
static void sql_group_name(sqlite3_context *context, G_GNUC_UNUSED int count, sqlite3_value **args)
{
	const unsigned char *id = sqlite3_value_text(args[0]);
	uint32_t high = 0, low = 0;

	if (!id)
		return;
	for (; *id; id++) {
		high = high * 29 + *id;
		low = low * 131 + *id;
	}
	sqlite3_result_text(context, g_strdup_printf("%" PRIu64, (uint64_t)high << 32 | low), -1,
			    g_free);
}

static void add_functions(sqlite3 *db)
{
	sqlite3_create_function(db, "hccl_group_name", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
				sql_group_name, NULL, NULL);
}

/* A damaged file costs only what it would have added. */
static int leave_out(sqlite3 *db, const char *path, const char *cause, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);

	log_warning("%s is left out (%s); copy it again", path, cause);
	return sql_run_format(db, err, "INSERT INTO loss VALUES ('unreadable %q', 1, %Q)", name,
			      cause);
}

static int read_kernels(sqlite3 *db, const char *trace, struct error *err)
{
	static const char *const columns[] = {
		"Name",		"Start Time(us)", "Type", "Accelerator Core",
		"Input Shapes", "OP State",	  NULL,
	};
	g_autofree char *path = find_near(trace, "kernel_details.csv");
	g_autoptr(sqlite3_stmt) insert = NULL;
	struct error cause;
	const int rc = sql_prepare(db, "INSERT INTO kernel_details VALUES (?, ?, ?, ?, ?, ?)",
				   &insert, err);

	if (rc < 0 || !path || csv_read(path, columns, insert, &cause) >= 0)
		return rc;
	return leave_out(db, path, cause.message, err);
}

static int read_json(sqlite3 *db, const char *near, const char *name, struct error *err)
{
	g_autofree char *path = find_near(near, name);
	g_autoptr(sqlite3_stmt) insert = NULL;
	g_autoptr(GError) error = NULL;
	g_autofree char *text = NULL;
	size_t size;
	int rc;

	if (!path)
		return 0;
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return leave_out(db, path, "it is not a file", err);
	if (!g_file_get_contents(path, &text, &size, &error))
		return leave_out(db, path, error->message, err);
	/* Python writes these two words for a ratio of zeros. */
	rc = sql_prepare(
		db,
		"INSERT INTO ascend_json SELECT ?, text FROM (SELECT replace(replace(?,"
		" ': NaN', ': null'), ': Infinity', ': null') AS text) WHERE json_valid(text)",
		&insert, err);
	if (rc < 0)
		return rc;
	sqlite3_bind_text(insert, 1, name, -1, SQLITE_STATIC);
	sqlite3_bind_text(insert, 2, text + json_byte_order_mark(text, size), -1, SQLITE_STATIC);
	rc = sql_step(insert, err);
	return rc < 0 || sqlite3_changes(db) ? rc : leave_out(db, path, "not valid JSON", err);
}

int ascend_complete_trace(sqlite3 *db, const char *path, struct error *err)
{
	static const char *const names[] = { "communication.json", "communication_matrix.json",
					     "profiler_metadata.json" };
	int rc;

	if (!sql_int(
		    db,
		    "SELECT 1 FROM process WHERE name IN ('Ascend Hardware', 'HCCL', 'Communication')",
		    0))
		return 0;
	add_functions(db);
	rc = sql_run(db,
		     "CREATE TEMP TABLE ascend_json (name, text);"
		     "CREATE TEMP TABLE kernel_details (name, start_us, type, core, shapes, state)",
		     err);
	if (rc >= 0 && path)
		rc = read_kernels(db, path, err);
	for (size_t i = 0; rc >= 0 && path && i < G_N_ELEMENTS(names); i++)
		rc = read_json(db, path, names[i], err);
	if (rc >= 0)
		rc = sql_run_file(db, "model/import/ascend_tasks.sql", err);
	if (rc >= 0)
		rc = sql_run_file(db, "model/import/ascend_text.sql", err);
	return rc < 0 ? rc : sql_run_file(db, "model/import/ascend_groups.sql", err);
}

static int read_analysis(sqlite3 *db, const char *profiler, struct error *err)
{
	g_autofree char *path = find_near(profiler, "analysis.db");
	g_autoptr(sqlite3) file = path ? foreign_open(path) : NULL;
	struct error cause;
	int rc;

	if (!path)
		return 0;
	if (!file || !sql_int(file, "SELECT 1 + count(*) FROM sqlite_schema", 0))
		return leave_out(db, path, "not a whole database", err);
	if (foreign_copy(file, db, analysis_tables, &cause) < 0)
		return leave_out(db, path, cause.message, err);
	rc = sql_run(db,
		     "INSERT INTO hccl_time SELECT * FROM msprof_CommAnalyzerTime;"
		     "INSERT INTO hccl_bandwidth SELECT * FROM msprof_CommAnalyzerBandwidth;"
		     "INSERT INTO hccl_link SELECT * FROM msprof_CommAnalyzerMatrix",
		     err);
	return rc < 0 ? rc : foreign_drop(db, analysis_tables, err);
}

int ascend_read_database(sqlite3 *file, sqlite3 *db, const char *path, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);
	int rc;

	if (!foreign_has_table(file, "TASK") && !foreign_has_table(file, "PYTORCH_API") &&
	    !foreign_has_table(file, "CANN_API"))
		return 0;
	add_functions(db);
	rc = sql_run_format(
		db, err,
		"INSERT OR IGNORE INTO session SELECT * FROM (VALUES ('trace', %Q),"
		" ('command', %Q), ('rank', nullif(%lld, -1))) WHERE column2 IS NOT NULL",
		path, name, ascend_rank(path));
	if (rc >= 0)
		rc = foreign_copy(file, db, profiler_tables, err);
	if (rc >= 0)
		rc = sql_run_file(db, "model/import/ascend_database.sql", err);
	if (rc >= 0)
		rc = foreign_drop(db, profiler_tables, err);
	if (rc >= 0)
		rc = read_analysis(db, path, err);
	return rc < 0 ? rc : sql_run_file(db, "model/import/ascend_groups.sql", err);
}
