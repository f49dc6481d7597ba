/*
 * Tells a thread that woke another from an interrupt that merely landed on it, by the waker's
 * kernel frames. This is done as each wait is loaded, since rewriting the rows costs twice as much.
 */
#pragma once

#include "model/model.h"
#include "session/batch.h"

struct waker_judge;

/* Needs the frames' roles. `fields` are those of the type that are bound, in their order. */
int waker_judge_new(sqlite3 *db, const struct record_type *type, const GArray *fields,
		    struct waker_judge **judge, struct error *err);
/* Takes NULL. */
void waker_judge_free(struct waker_judge *judge);

/* The column of the waker's stack in a batch, or -1. */
int waker_judge_stack_column(const struct waker_judge *judge);

/* Corrects a row that has been bound from parameter `first` on. `stack_id` is its waker's. */
void waker_judge_rebind(struct waker_judge *judge, const struct record_batch *batch, size_t row,
			int64_t stack_id, sqlite3_stmt *insert, int first);
