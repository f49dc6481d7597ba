#include "export/timeline/walk.h"

struct walked_thread *walk_thread(const struct walk *walk, int64_t id)
{
	return g_hash_table_lookup(walk->threads, GSIZE_TO_POINTER(id));
}

const struct timeline_process *walk_add_process(struct walk *walk, int64_t id, int64_t pid,
						const char *name, const char *command)
{
	struct timeline_process *process = g_new(struct timeline_process, 1);

	*process = (struct timeline_process){
		.id = ++walk->last_id,
		.pid = pid,
		.name = g_string_chunk_insert_const(walk->names, name),
		.command = g_string_chunk_insert_const(walk->names, command),
	};
	g_hash_table_insert(walk->processes, GSIZE_TO_POINTER(id), process);
	walk->sink->process(walk->sink->context, process);
	return process;
}

const struct timeline_process *walk_process(struct walk *walk, int64_t id)
{
	const gpointer whole = GSIZE_TO_POINTER(-1);
	struct timeline_process *process =
		g_hash_table_lookup(walk->processes, GSIZE_TO_POINTER(id));

	if (!process)
		process = g_hash_table_lookup(walk->processes, whole);
	return process ? process : walk_add_process(walk, -1, UNUSED_ID, "Whole run", "");
}

const struct track *walk_add_track(struct walk *walk, struct track track)
{
	struct track *copy = g_memdup2(&track, sizeof(track));

	copy->id = ++walk->last_id;
	copy->name = g_string_chunk_insert_const(walk->names, track.name);
	g_ptr_array_add(walk->tracks, copy);
	walk->sink->track(walk->sink->context, copy);
	return copy;
}

int walk_rows(struct walk *walk, const char *sql, row_visitor *visit, void *state,
	      struct error *err)
{
	g_autoptr(sqlite3_stmt) rows = NULL;
	int rc = sql_prepare(walk->db, sql, &rows, err);

	while (rc >= 0 && !ferror(walk->sink->out) && (rc = sql_step(rows, err)) > 0)
		visit(walk, rows, state);
	return MIN(rc, 0);
}

void slice_add_column(struct slice *slice, sqlite3_stmt *row, int column)
{
	struct slice_argument argument = { 0 };

	if (sqlite3_column_type(row, column) == SQLITE_INTEGER)
		argument.number = sqlite3_column_int64(row, column);
	else
		argument.text = sql_column_text(row, column);
	if ((argument.text && !*argument.text) || slice->argument_count == MAX_SLICE_ARGUMENTS)
		return;
	argument.name = sqlite3_column_name(row, column);
	slice->arguments[slice->argument_count++] = argument;
}
