/*
 * Tells a thread that woke another from an interrupt that merely landed on it, by the waker's
 * kernel frames. This is done as each wait is loaded.
 */
#pragma once

#include "model/off_cpu/store.h"
#include "model/sql.h"

struct waker_judge;

/* Needs the frames' roles. The caller frees the judge, even on failure. */
int waker_judge_new(sqlite3 *db, struct off_cpu_store *store, struct waker_judge **judge,
		    struct error *err);
/* Takes NULL. */
void waker_judge_free(struct waker_judge *judge);

void waker_judge_correct(struct waker_judge *judge, struct off_cpu_values *wait);
