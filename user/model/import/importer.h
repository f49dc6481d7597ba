/* A kind of input other than a session. model/open.c lists them. */
#pragma once

#include "model/model.h"

/* Within these, any difference of two times and any sum of ranges fits in 64 bits. */
#define IMPORT_MAX_TIME_NS 4000000000000000000LL
#define IMPORT_MAX_TOTAL_NS 9000000000000000000LL
#define IMPORT_MAX_TOTAL_TEXT "9e15 microseconds (285 years)"

struct importer {
	const char *name;
	/* `head` is the start of the file, NUL-terminated; empty for a directory. */
	bool (*recognizes)(const char *path, const char *head, size_t size);
	/* Fills an empty model, inside a transaction. What it leaves out is derived. */
	int (*load)(sqlite3 *db, const char *path, struct error *err);
};

extern const struct importer msprof_importer, trace_importer;
