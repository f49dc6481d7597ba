/* The parts that are written in C. analyze/part.c lists them. */
#pragma once

#include "model/model.h"

int make_concurrency(sqlite3 *db, struct error *err);
int make_mark_totals(sqlite3 *db, struct error *err);
int make_source(sqlite3 *db, struct error *err);
int make_titles(sqlite3 *db, struct error *err);
