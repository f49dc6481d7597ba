/* The steps of derivation that are written in C. derive.c gives their order. */
#pragma once

#include "model/model.h"
#include "model/off_cpu/store.h"

/* For a model that was filled otherwise than from raw/. */
int derive_missing_stacks(sqlite3 *db, struct error *err);
int derive_roles(sqlite3 *db, struct error *err);
int derive_stitches(sqlite3 *db, struct error *err);
int derive_sites(sqlite3 *db, struct error *err);
/* Of the threads that have no rows there yet, as after narrowing. */
int derive_stack_time(struct off_cpu_store *store, sqlite3 *db, struct error *err);
int derive_deadlocks(sqlite3 *db, struct error *err);
/* Idle waits, causes, stalls and the places of waits. */
int derive_causes(struct off_cpu_store *store, sqlite3 *db, struct error *err);
int derive_rank_waits(sqlite3 *db, struct error *err);
int derive_critical_path(sqlite3 *db, struct error *err);
int derive_msprof_tables(sqlite3 *db, struct error *err);
