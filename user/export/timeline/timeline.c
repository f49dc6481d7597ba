/* Processes, threads, samples and counters; and the order of the whole walk. */
#include "export/timeline/timeline.h"

#include "export/timeline/counter_names.h"
#include "export/timeline/walk.h"

static void visit_process(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	walk_add_process(walk, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
			 sql_column_text(row, 2), sql_column_text(row, 3));
}

static void visit_thread(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	struct walked_thread *thread = g_new0(struct walked_thread, 1);
	const struct track track = {
		.process = walk_process(walk, sqlite3_column_int64(row, 1)),
		.tid = sqlite3_column_int64(row, 2),
		.name = sql_column_text(row, 3),
	};

	thread->track = walk_add_track(walk, track);
	thread->written_to_ns = thread->start_ns = sqlite3_column_int64(row, 4);
	thread->end_ns = sqlite3_column_int64(row, 5);
	thread->has_states = !walk->marks_only && sqlite3_column_type(row, 6) != SQLITE_NULL;
	thread->running_ns = sqlite3_column_int64(row, 6);
	g_ptr_array_add(walk->thread_list, thread);
	g_hash_table_insert(walk->threads, GSIZE_TO_POINTER(sqlite3_column_int64(row, 0)), thread);
}

/* Viewers add up all samples, so those of other events than the timer's are instants. */
static void visit_sample(struct walk *walk, sqlite3_stmt *row, G_GNUC_UNUSED void *state)
{
	const struct walked_thread *thread = walk_thread(walk, sqlite3_column_int64(row, 0));
	const struct timeline_sample sample = {
		.thread = thread ? thread->track : NULL,
		.time_ns = sqlite3_column_int64(row, 1),
		.cpu = sqlite3_column_int64(row, 2),
		.weight_ns = sqlite3_column_int64(row, 3),
		.stack_id = sqlite3_column_int64(row, 4),
	};
	struct slice instant = {
		.track = sample.thread,
		.name = sql_column_text(row, 5),
		.category = "sample",
		.start_ns = sample.time_ns,
		.end_ns = sample.time_ns,
		.instant = true,
		.stack_id = sample.stack_id,
	};

	if (thread && g_str_equal(instant.name, "cpu-clock")) {
		walk->sink->sample(walk->sink->context, &sample);
	} else if (thread) {
		slice_add_column(&instant, row, 3);
		walk->sink->slice(walk->sink->context, &instant);
	}
}

static void visit_counter(struct walk *walk, sqlite3_stmt *row, void *tracks)
{
	const struct counter_name name = counter_name_of(sql_column_text(row, 1));
	const int64_t process_id = sqlite3_column_int64(row, 2);
	const char *instance = sql_column_text(row, 3);
	g_autofree char *key = g_strdup_printf("%" G_GINT64_FORMAT " %s %s", process_id,
					       sql_column_text(row, 1), instance);
	const struct track *track = g_hash_table_lookup(tracks, key);

	if (!track) {
		g_autofree char *title =
			g_strjoin(" ", name.title, *instance ? instance : NULL, NULL);

		track = walk_add_track(walk,
				       (struct track){ .process = walk_process(walk, process_id),
						       .tid = NO_THREAD,
						       .name = title,
						       .unit = name.unit });
		g_hash_table_insert(tracks, g_steal_pointer(&key), (void *)track);
	}
	walk->sink->counter(walk->sink->context, track, sqlite3_column_int64(row, 0),
			    sqlite3_column_double(row, 4));
}

static int walk_measurements(struct walk *walk, struct error *err)
{
	g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	int rc = walk_states(walk, err);

	if (rc == 0)
		rc = walk_rows(
			walk, "SELECT thread_id, time_ns, cpu, weight, stack_id, event FROM sample",
			visit_sample, NULL, err);
	if (rc == 0)
		rc = walk_rows(walk,
			       "SELECT time_ns, name, process_id, instance, value FROM counter"
			       " WHERE name NOT GLOB 'machine_process.*'",
			       visit_counter, tracks, err);
	return rc;
}

int timeline_walk(sqlite3 *db, bool marks_only, const struct timeline_sink *sink, struct error *err)
{
	g_autoptr(GHashTable) processes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) thread_list = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) tracks = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GStringChunk) names = g_string_chunk_new(1 << 16);
	struct walk walk = {
		db, sink, marks_only, processes, threads, thread_list, tracks, names, 0
	};
	int rc = walk_rows(
		&walk,
		"SELECT id, pid, coalesce(iif((SELECT min(rank) < max(rank) FROM process),"
		" 'rank ' || rank || ' ', NULL), '') || name, cmdline FROM process ORDER BY start_ns, id",
		visit_process, NULL, err);

	if (rc == 0)
		rc = walk_rows(&walk,
			       "SELECT id, process_id, tid, name, start_ns, end_ns, running_ns"
			       " FROM thread ORDER BY start_ns, id",
			       visit_thread, NULL, err);
	if (rc == 0 && !marks_only)
		rc = walk_measurements(&walk, err);
	return rc < 0 ? rc : walk_ranges(&walk, err);
}
