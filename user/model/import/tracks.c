#include "model/import/tracks.h"

#include <inttypes.h>
#include <string.h>

struct tracks {
	sqlite3 *db;
	GHashTable *processes; /* by pid */
	GHashTable *threads;   /* by "pid\ntid" */
	GString *key, *last_key;
	struct track *last;
	int64_t last_process_id, last_thread_id, next_invented;
	int64_t start_ns, end_ns;
	bool overlay;
};

static void free_process(void *data)
{
	struct track_process *process = data;

	g_free(process->name);
	g_free(process->label);
	g_free(process);
}

static void free_track(void *data)
{
	struct track *track = data;

	g_free(track->name);
	g_free(track);
}

struct tracks *tracks_new(sqlite3 *db)
{
	struct tracks *tracks = g_new(struct tracks, 1);

	*tracks = (struct tracks){
		.db = db,
		.processes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_process),
		.threads = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_track),
		.key = g_string_new(""),
		.last_key = g_string_new(""),
		.last_process_id = sql_int(db, "SELECT max(id) FROM process", 0),
		.last_thread_id = sql_int(db, "SELECT max(id) FROM thread", 0),
		.next_invented = TRACKS_FIRST_INVENTED_ID,
		.start_ns = INT64_MAX,
		.end_ns = INT64_MIN,
	};
	tracks->overlay = tracks->last_thread_id > 0;
	return tracks;
}

void tracks_free(struct tracks *tracks)
{
	g_hash_table_unref(tracks->processes);
	g_hash_table_unref(tracks->threads);
	g_string_free(tracks->key, TRUE);
	g_string_free(tracks->last_key, TRUE);
	g_free(tracks);
}

static int64_t number_of(struct tracks *tracks, const char *text, char **name)
{
	char *end;
	const int64_t number = g_ascii_strtoll(text, &end, 10);

	/* A trace that went through a data frame has "7.0". */
	if (!*end || (end != text && strcmp(end, ".0") == 0))
		return number;
	*name = g_strdup(text);
	return tracks->next_invented++;
}

struct track_process *tracks_process(struct tracks *tracks, const char *pid)
{
	struct track_process *process = g_hash_table_lookup(tracks->processes, pid);

	if (process)
		return process;
	process = g_new0(struct track_process, 1);
	process->pid = number_of(tracks, pid, &process->name);
	if (tracks->overlay) {
		g_autofree char *sql = g_strdup_printf(
			"SELECT max(id) FROM process WHERE pid = %" PRId64, process->pid);

		process->id = sql_int(tracks->db, sql, 0);
		process->recorded = process->id != 0;
	}
	g_hash_table_insert(tracks->processes, g_strdup(pid), process);
	return process;
}

static struct track *new_track(struct tracks *tracks, const char *pid, const char *tid)
{
	struct track *track = g_new0(struct track, 1);

	track->process = tracks_process(tracks, pid);
	track->tid = number_of(tracks, tid, &track->name);
	track->start_ns = INT64_MAX;
	track->end_ns = INT64_MIN;
	if (track->process->recorded) {
		g_autofree char *sql =
			g_strdup_printf("SELECT max(id) FROM thread WHERE process_id = %" PRId64
					" AND tid = %" PRId64,
					track->process->id, track->tid);

		track->id = sql_int(tracks->db, sql, 0);
		track->recorded = track->id != 0;
	}
	return track;
}

struct track *tracks_thread(struct tracks *tracks, const char *pid, const char *tid)
{
	GString *key = tracks->key;
	const size_t pid_length = strlen(pid), tid_length = strlen(tid);

	g_string_set_size(key, pid_length + 1 + tid_length);
	memcpy(key->str, pid, pid_length);
	key->str[pid_length] = '\n';
	memcpy(key->str + pid_length + 1, tid, tid_length);
	if (strcmp(key->str, tracks->last_key->str) == 0)
		return tracks->last;
	tracks->last = g_hash_table_lookup(tracks->threads, key->str);
	if (!tracks->last) {
		tracks->last = new_track(tracks, pid, tid);
		g_hash_table_insert(tracks->threads, g_strdup(key->str), tracks->last);
	}
	tracks->key = tracks->last_key;
	tracks->last_key = key;
	return tracks->last;
}

int64_t tracks_use_process(struct tracks *tracks, struct track_process *process)
{
	if (!process->id)
		process->id = ++tracks->last_process_id;
	return process->id;
}

int64_t tracks_use_thread(struct tracks *tracks, struct track *track, int64_t start_ns,
			  int64_t end_ns)
{
	tracks_use_process(tracks, track->process);
	if (!track->id)
		track->id = ++tracks->last_thread_id;
	track->start_ns = MIN(track->start_ns, start_ns);
	track->end_ns = MAX(track->end_ns, end_ns);
	tracks->start_ns = MIN(tracks->start_ns, start_ns);
	tracks->end_ns = MAX(tracks->end_ns, end_ns);
	return track->id;
}

bool tracks_span(const struct tracks *tracks, int64_t *start_ns, int64_t *end_ns)
{
	*start_ns = tracks->start_ns;
	*end_ns = tracks->end_ns;
	return tracks->start_ns <= tracks->end_ns;
}

static int store_process(sqlite3 *db, const struct track_process *process, int64_t rank,
			 struct error *err)
{
	if (!process->id || process->recorded)
		return 0;
	return sql_run_format(
		db, err,
		"INSERT INTO process (id, pid, name, rank)"
		" VALUES (%lld, %lld, coalesce(%Q, 'process %lld'), nullif(%lld, -1));"
		"INSERT INTO trace_process VALUES (%lld, %Q)",
		process->id, process->pid, process->name, process->pid, MAX(rank, -1), process->id,
		process->label);
}

static int store_track(sqlite3 *db, const struct track *track, int64_t shift_ns, struct error *err)
{
	if (!track->id || track->recorded)
		return 0;
	return sql_run_format(
		db, err,
		"INSERT INTO thread (id, process_id, pid, tid, name, start_ns, end_ns)"
		" VALUES (%lld, %lld, %lld, %lld, coalesce(trim(%Q), 'thread %lld'), %lld, %lld)",
		track->id, track->process->id, track->process->pid, track->tid, track->name,
		track->tid, track->start_ns + shift_ns, track->end_ns + shift_ns);
}

int tracks_store(struct tracks *tracks, int64_t shift_ns, int64_t rank, struct error *err)
{
	GHashTableIter each;
	void *value;
	int rc = 0;

	g_hash_table_iter_init(&each, tracks->processes);
	while (rc >= 0 && g_hash_table_iter_next(&each, NULL, &value))
		rc = store_process(tracks->db, value, rank, err);
	g_hash_table_iter_init(&each, tracks->threads);
	while (rc >= 0 && g_hash_table_iter_next(&each, NULL, &value))
		rc = store_track(tracks->db, value, shift_ns, err);
	if (rc < 0)
		return rc;
	return sql_run(tracks->db,
		       "UPDATE process SET start_ns = t.start_ns, end_ns = t.end_ns FROM ("
		       " SELECT process_id, min(start_ns) AS start_ns, max(end_ns) AS end_ns"
		       " FROM thread GROUP BY process_id) t"
		       " WHERE t.process_id = process.id AND process.start_ns IS NULL",
		       err);
}
