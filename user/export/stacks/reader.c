#include "export/stacks/reader.h"

#include "model/json_ids.h"

struct stack_reader {
	sqlite3_stmt *stack_query, *frame_query;
	GHashTable *by_id;    /* the model's frames */
	GHashTable *by_label; /* those made up here */
	GPtrArray *all, *current;
	GStringChunk *texts;
	int rc;
	struct error failure;
};

int stack_reader_open(sqlite3 *db, stack_reader **reader, struct error *err)
{
	stack_reader *self = *reader = g_new0(stack_reader, 1);
	int rc;

	self->by_id = g_hash_table_new(NULL, NULL);
	self->by_label = g_hash_table_new(g_str_hash, g_str_equal);
	self->all = g_ptr_array_new_with_free_func(g_free);
	self->current = g_ptr_array_new();
	self->texts = g_string_chunk_new(1 << 16);
	rc = sql_prepare(db, "SELECT frames, status FROM stack WHERE id = ?", &self->stack_query,
			 err);
	if (rc < 0)
		return rc;
	return sql_prepare(db,
			   "SELECT coalesce(function, '?'), module, file, line, inlined, kernel,"
			   " coalesce(role, 'program') FROM frame WHERE id = ?",
			   &self->frame_query, err);
}

void stack_reader_close(stack_reader *reader)
{
	if (!reader)
		return;
	sqlite3_finalize(reader->stack_query);
	sqlite3_finalize(reader->frame_query);
	g_hash_table_unref(reader->by_id);
	g_hash_table_unref(reader->by_label);
	g_ptr_array_unref(reader->all);
	g_ptr_array_unref(reader->current);
	g_string_chunk_free(reader->texts);
	g_free(reader);
}

static bool find_row(stack_reader *reader, sqlite3_stmt *query, int64_t id)
{
	int rc;

	if (reader->rc < 0)
		return false;
	sqlite3_bind_int64(query, 1, id);
	rc = sql_step(query, &reader->failure);
	reader->rc = MIN(rc, 0);
	return rc > 0;
}

static struct frame *add_frame(stack_reader *reader, const char *function, const char *module,
			       const char *file)
{
	struct frame *frame = g_new0(struct frame, 1);

	g_ptr_array_add(reader->all, frame);
	frame->number = reader->all->len;
	frame->function = g_string_chunk_insert_const(reader->texts, function);
	frame->module = g_string_chunk_insert_const(reader->texts, module);
	frame->file = g_string_chunk_insert_const(reader->texts, file);
	frame->role = "";
	return frame;
}

static struct frame *labelled_frame(stack_reader *reader, const char *label)
{
	struct frame *frame = g_hash_table_lookup(reader->by_label, label);

	if (!frame) {
		frame = add_frame(reader, label, "", "");
		g_hash_table_insert(reader->by_label, (char *)frame->function, frame);
	}
	return frame;
}

static struct frame *frame_by_id(stack_reader *reader, int64_t id)
{
	struct frame *frame = g_hash_table_lookup(reader->by_id, GSIZE_TO_POINTER(id));
	sqlite3_stmt *row = reader->frame_query;

	if (frame)
		return frame;
	if (!find_row(reader, row, id))
		return labelled_frame(reader, "?");
	frame = add_frame(reader, sql_column_text(row, 0), sql_column_text(row, 1),
			  sql_column_text(row, 2));
	frame->line = sqlite3_column_int(row, 3);
	frame->inlined = sqlite3_column_int(row, 4);
	frame->kernel = sqlite3_column_int(row, 5);
	frame->role = g_string_chunk_insert_const(reader->texts, sql_column_text(row, 6));
	sqlite3_reset(row);
	g_hash_table_insert(reader->by_id, GSIZE_TO_POINTER(id), frame);
	return frame;
}

static void read_stack(stack_reader *reader, sqlite3_stmt *row)
{
	g_autoptr(GArray) ids = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	const char *status = sql_column_text(row, 1);

	json_ids_parse(ids, sql_column_text(row, 0));
	for (guint i = 0; i < ids->len; i++)
		g_ptr_array_add(reader->current,
				frame_by_id(reader, g_array_index(ids, uint32_t, i)));
	if (ids->len && g_str_equal(status, "truncated"))
		g_ptr_array_add(reader->current, labelled_frame(reader, "[truncated]"));
	else if (ids->len && g_str_equal(status, "broken"))
		g_ptr_array_add(reader->current, labelled_frame(reader, "[broken]"));
	sqlite3_reset(row);
}

const GPtrArray *stack_reader_frames(stack_reader *reader, int64_t stack_id)
{
	const char *absent = stack_id == SUMMARISED_STACK ? "[summarised]" : "[no stack]";

	g_ptr_array_set_size(reader->current, 0);
	if (stack_id > 0 && find_row(reader, reader->stack_query, stack_id))
		read_stack(reader, reader->stack_query);
	if (!reader->current->len)
		g_ptr_array_add(reader->current, labelled_frame(reader, absent));
	return reader->current;
}

const GPtrArray *stack_reader_all_frames(const stack_reader *reader)
{
	return reader->all;
}

int stack_reader_status(const stack_reader *reader, struct error *err)
{
	if (reader->rc < 0)
		*err = reader->failure;
	return reader->rc;
}
