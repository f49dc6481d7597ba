#include "model/import/trace.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "model/import/ascend.h"
#include "model/import/fine_time.h"
#include "model/import/importer.h"
#include "model/import/trace_rows.h"

struct import {
	sqlite3 *db;
	struct tracks *tracks;
	struct trace_rows *rows;
	int64_t events;
	int64_t offset_ns; /* added to events as they are read */
	int64_t shift_ns;  /* added afterwards */
	int64_t rank, world_size;
	char *host_name;
	struct trace_damage damage;
};

static int on_event(void *context, const struct trace_event *event, struct error *err)
{
	struct import *import = context;
	const int rc = trace_rows_add(import->rows, event, import->offset_ns, err);

	import->events++;
	return MIN(rc, 0);
}

static void on_property(void *context, enum trace_property property, const char *value)
{
	static const char *const keys[] = { [TRACE_RANK] = "rank",
					    [TRACE_WORLD_SIZE] = "world_size",
					    [TRACE_BASE_TIME] = "baseTimeNanoseconds" };
	struct import *import = context;
	int64_t number;

	if (property == TRACE_HOST_NAME) {
		g_free(import->host_name);
		import->host_name = g_strdup(value);
		return;
	}
	if (!whole_number_parse(value, &number)) {
		log_warning("the trace's %s is \"%.40s\", and is ignored; give a number below 4e18",
			    keys[property], value);
		return;
	}
	if (number < 0)
		return;
	if (property == TRACE_RANK)
		import->rank = number;
	else if (property == TRACE_WORLD_SIZE)
		import->world_size = number;
	else if (property == TRACE_BASE_TIME && import->events)
		import->shift_ns = number - import->offset_ns;
	else if (property == TRACE_BASE_TIME)
		import->offset_ns = number;
}

/* A trace stamped with the time of day needs no moving. One on the monotonic clock can be moved. */
static int align_with_session(struct import *import, const char *path, int64_t start_ns,
			      int64_t end_ns, struct error *err)
{
	const int64_t first_ns = model_int(import->db, "start_ns", 0);
	const int64_t last_ns = model_int(import->db, "end_ns", 0);
	const int64_t shifts[] = { import->shift_ns,
				   model_int(import->db, "monotonic_to_epoch_ns", 0) };

	for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
		if (start_ns <= last_ns - shifts[i] && end_ns >= first_ns - shifts[i]) {
			import->shift_ns = shifts[i];
			return 0;
		}
	}
	import->shift_ns = first_ns - start_ns;
	log_warning("%s does not overlap the session in time, so its start is put at the session's;"
		    " check that both are of the same run",
		    path);
	return sql_run(import->db,
		       "INSERT INTO loss VALUES ('trace clocks', 1, 'the trace does not overlap the"
		       " session in time, so its start was put at the session''s')",
		       err);
}

static int describe(const struct import *import, const char *path, struct error *err)
{
	g_autofree char *name = g_path_get_basename(path);

	return sql_run_format(import->db, err,
			      "INSERT OR IGNORE INTO session SELECT * FROM (VALUES"
			      " ('trace', %Q), ('command', %Q), ('hostname', %Q),"
			      " ('rank', nullif(%lld, -1)), ('world_size', nullif(%lld, 0)))"
			      " WHERE column2 IS NOT NULL",
			      path, name, import->host_name, import->rank, import->world_size);
}

static int read_events(struct import *import, const char *path, struct error *err)
{
	const struct trace_sink sink = { on_event, on_property, import };
	int rc = trace_read(path, &sink, &import->damage, err);

	if (rc >= 0 && import->damage.cut_short) {
		log_warning("%s is cut short; using the %lld events before the cut", path,
			    (long long)import->events);
		rc = sql_run(import->db,
			     "INSERT INTO loss VALUES ('trace files cut short', 1,"
			     " 'the events before the cut were read')",
			     err);
	}
	return rc < 0 ? rc : trace_rows_finish(import->rows, err);
}

static int note_damage(const struct import *import, struct error *err)
{
	const struct trace_damage *damage = &import->damage;

	if (damage->lost)
		log_warning("%s. Reading went on at the next event", damage->first.message);
	return sql_run_format(
		import->db, err,
		"INSERT INTO loss SELECT 'faults in the trace', %lld, 'each costs the text"
		" up to the next event; the first is in ' || %Q WHERE %lld;"
		"INSERT INTO loss SELECT 'trace files with a hole', 1, 'over 64 KiB after"
		" one fault held no event' WHERE %d;"
		"REPLACE INTO session VALUES ('trace_faults_mended', %lld)",
		damage->lost, damage->first.message, damage->lost, damage->has_hole,
		damage->mended);
}

static int check_times(const struct import *import, const char *path, struct error *err)
{
	if (trace_rows_fit(import->rows, import->shift_ns))
		return 0;
	return fail(err, -ERANGE,
		    "%s has a time beyond 4e15 microseconds; check that ts and dur are in"
		    " microseconds, and that ts counts from baseTimeNanoseconds",
		    path);
}

static int import_file(struct import *import, const char *path, bool overlay, struct error *err)
{
	const bool is_in_folder = g_pattern_match_simple("*trace_view.json*", path);
	int64_t start_ns, end_ns;
	int rc = trace_rows_new(import->db, import->tracks, &import->rows, err);

	if (rc >= 0)
		rc = read_events(import, path, err);
	if (rc < 0)
		return rc;
	if (!tracks_span(import->tracks, &start_ns, &end_ns)) {
		if (import->damage.lost)
			return fail(err, -EINVAL, "%s", import->damage.first.message);
		return fail(err, -ENODATA,
			    "%s holds no ranges or instants; give a trace that recorded something",
			    path);
	}
	if (import->rank < 0 && is_in_folder)
		import->rank = ascend_rank(path);
	rc = check_times(import, path, err) ?: note_damage(import, err);
	if (rc >= 0 && overlay)
		rc = align_with_session(import, path, start_ns, end_ns, err);
	if (rc >= 0)
		rc = check_times(import, path, err);
	if (rc >= 0)
		rc = trace_rows_shift(import->rows, import->shift_ns, err);
	if (rc >= 0)
		rc = tracks_store(import->tracks, import->shift_ns, import->rank, err);
	if (rc >= 0)
		rc = ascend_complete_trace(import->db, is_in_folder ? path : NULL, err);
	return rc < 0 ? rc : describe(import, path, err);
}

char *trace_in_directory(const char *directory)
{
	static const char *const names[] = {
		"trace_view.json",
		"trace_view.json.gz",
		"ASCEND_PROFILER_OUTPUT/trace_view.json",
		"ASCEND_PROFILER_OUTPUT/trace_view.json.gz",
	};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		g_autofree char *path = g_build_filename(directory, names[i], NULL);

		if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&path);
	}
	return NULL;
}

static int import_path(sqlite3 *db, const char *path, bool overlay, struct error *err)
{
	g_autofree char *inner = trace_in_directory(path);
	struct import import = { .db = db, .tracks = tracks_new(db), .rank = -1 };
	const int rc = import_file(&import, inner ? inner : path, overlay, err);

	trace_rows_free(import.rows);
	tracks_free(import.tracks);
	g_free(import.host_name);
	return rc;
}

static bool recognizes(const char *path, G_GNUC_UNUSED const char *head, size_t size)
{
	g_autofree char *inner = size ? NULL : trace_in_directory(path);

	return size ? trace_is_json(path) : inner != NULL;
}

static int load(sqlite3 *db, const char *path, struct error *err)
{
	return import_path(db, path, false, err);
}

const struct importer trace_importer = { "trace", recognizes, load };

int trace_overlay(struct model **model, const GPtrArray *paths, struct error *err)
{
	g_autoptr(Model) original = g_steal_pointer(model);
	int rc = model_copy(original, model, err);

	if (rc >= 0)
		rc = sql_run((*model)->db, "BEGIN", err);
	for (guint i = 0; rc >= 0 && i < paths->len; i++)
		rc = import_path((*model)->db, paths->pdata[i], true, err);
	return rc < 0 ? rc : sql_run((*model)->db, "COMMIT", err);
}
