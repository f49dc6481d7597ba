#include "model/import/row_batch.h"

#include <string.h>

#define BATCH_ROWS 32
#define BATCH_TEXT_BYTES (1 << 20)

struct cell {
	int type;	/* SQLITE_INTEGER, SQLITE_TEXT or SQLITE_NULL */
	int length;	/* of a text */
	int64_t number; /* or the text's offset */
};

struct row_batch {
	sqlite3_stmt *one, *many;
	int columns, count;
	GString *texts;
	struct cell cells[];
};

static int prepare(sqlite3 *db, const char *target, int columns, int rows, sqlite3_stmt **stmt,
		   struct error *err)
{
	g_autoptr(GString) values = g_string_new("(?");

	for (int i = 1; i < rows * columns; i++)
		g_string_append(values, i % columns ? ",?" : "),(?");
	return sql_prepare_format(db, stmt, err, "INSERT INTO %s VALUES %s)", target, values->str);
}

int row_batch_new(sqlite3 *db, const char *target, int columns, struct row_batch **out,
		  struct error *err)
{
	struct row_batch *batch = *out =
		g_malloc0(sizeof(*batch) + sizeof(struct cell) * BATCH_ROWS * columns);

	batch->columns = columns;
	batch->texts = g_string_new(NULL);
	return prepare(db, target, columns, 1, &batch->one, err)
		       ?: prepare(db, target, columns, BATCH_ROWS, &batch->many, err);
}

void row_batch_free(struct row_batch *batch)
{
	if (!batch)
		return;
	sqlite3_finalize(batch->one);
	sqlite3_finalize(batch->many);
	g_string_free(batch->texts, TRUE);
	g_free(batch);
}

void row_batch_int(struct row_batch *batch, int64_t number)
{
	batch->cells[batch->count++] = (struct cell){ SQLITE_INTEGER, 0, number };
}

void row_batch_id(struct row_batch *batch, int64_t id)
{
	batch->cells[batch->count++] = (struct cell){ id ? SQLITE_INTEGER : SQLITE_NULL, 0, id };
}

void row_batch_text(struct row_batch *batch, const char *text, size_t length)
{
	const size_t offset = batch->texts->len;

	batch->cells[batch->count++] =
		(struct cell){ text ? SQLITE_TEXT : SQLITE_NULL, (int)length, (int64_t)offset };
	if (text)
		memcpy(g_string_set_size(batch->texts, offset + length)->str + offset, text,
		       length);
}

static int insert(const struct row_batch *batch, sqlite3_stmt *stmt, const struct cell *cells,
		  int count, struct error *err)
{
	sqlite3_clear_bindings(stmt);
	for (int i = 0; i < count; i++) {
		if (cells[i].type == SQLITE_INTEGER)
			sqlite3_bind_int64(stmt, i + 1, cells[i].number);
		else if (cells[i].type == SQLITE_TEXT)
			sqlite3_bind_text(stmt, i + 1, batch->texts->str + cells[i].number,
					  cells[i].length, SQLITE_STATIC);
	}
	return sql_step(stmt, err);
}

int row_batch_flush(struct row_batch *batch, struct error *err)
{
	int rc = 0;

	if (batch->count == BATCH_ROWS * batch->columns)
		rc = insert(batch, batch->many, batch->cells, batch->count, err);
	else
		for (int at = 0; rc >= 0 && at < batch->count; at += batch->columns)
			rc = insert(batch, batch->one, batch->cells + at, batch->columns, err);
	batch->count = 0;
	g_string_truncate(batch->texts, 0);
	return rc;
}

int row_batch_end_row(struct row_batch *batch, struct error *err)
{
	if (batch->count < BATCH_ROWS * batch->columns && batch->texts->len < BATCH_TEXT_BYTES)
		return 0;
	return row_batch_flush(batch, err);
}
