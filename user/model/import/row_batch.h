/* Inserts rows many to a statement, which takes SQLite half the work of one at a time. */
#pragma once

#include "model/sql.h"

struct row_batch;

/* `target` is a table with its list of `columns` names. Free *out even on failure. */
int row_batch_new(sqlite3 *db, const char *target, int columns, struct row_batch **out,
		  struct error *err);
/* Takes NULL. What was not flushed is dropped. */
void row_batch_free(struct row_batch *batch);

/* A row's values are given in order. An id of 0, and a NULL text, are NULL. Text is copied. */
void row_batch_int(struct row_batch *batch, int64_t number);
void row_batch_id(struct row_batch *batch, int64_t id);
void row_batch_text(struct row_batch *batch, const char *text, size_t length);
int row_batch_end_row(struct row_batch *batch, struct error *err);

int row_batch_flush(struct row_batch *batch, struct error *err);
