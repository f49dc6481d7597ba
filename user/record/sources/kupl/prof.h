/* What KUPL PROF gives at the end of a run, made from a session's model. */
#pragma once

#include "model/model.h"

/* Prints each process's table, with what is approximate in it. */
int kupl_print_tables(sqlite3 *db, struct error *err);

/* Writes a process's ptrace file into `directory`, which is made if missing. */
int kupl_write_trace(sqlite3 *db, int64_t process_id, const char *directory, struct error *err);
