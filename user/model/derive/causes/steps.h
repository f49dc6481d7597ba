/* The steps that work on a history, in their order. causes.c runs them. */
#pragma once

#include "model/derive/causes/chains.h"

/* Marks the history's idle waits, and fills idle_wait. */
int derive_idle(sqlite3 *db, struct history *history, const struct chains *chains,
		struct error *err);
/* Fills `cause`. */
int derive_blame(sqlite3 *db, const struct history *history, const struct chains *chains,
		 struct error *err);
/* Fills `stall`. */
int derive_stalls(sqlite3 *db, const struct history *history, struct error *err);
/* Fills stack_site.callers. */
int derive_places(sqlite3 *db, const struct history *history, struct error *err);
